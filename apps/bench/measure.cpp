#include "measure.hpp"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <map>
#include <utility>

#include "crunch/core/host_threads.hpp"
#include "crunch/team/threads.hpp"

namespace crunch::bench {
namespace {

template <class T>
struct Transpose {
  const T* from;
  T* to;
  Index rows;
  Index columns;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const Index within = i % (rows * columns);
    to[i - within + within % columns * rows + within / columns] = from[i];
  }
};

template <class R>
struct Randomise {
  R* values;

  KOKKOS_FUNCTION void operator()(Index i) const {
    values[i] = static_cast<R>(static_cast<double>(random_bits(i)) * 0x1p-52 - 1);
  }
};

/// Sums the squares of `weight * a - scale * b`.
template <class R>
struct Squares {
  const R* a;
  const R* b;
  double weight;
  double scale;

  KOKKOS_FUNCTION void operator()(Index i, double& sum) const {
    const double difference = weight * a[i] - scale * b[i];
    sum += difference * difference;
  }
};

template <class R>
double distance_of(const Array& a, const Array& b, double scale) {
  const auto squares = [&](double weight) {
    double sum = 0;
    Kokkos::parallel_reduce("bench::distance", Range(0, a.bytes() / Index{sizeof(R)}),
                            Squares<R>{a.as<R>().data, b.as<R>().data, weight, scale}, sum);
    return sum;
  };
  return std::sqrt(squares(1) / squares(0));
}

template <class R>
void randomise_as(const Array& array) {
  Kokkos::parallel_for("bench::randomise", Range(0, array.bytes() / Index{sizeof(R)}),
                       Randomise<R>{array.as<R>().data});
}

double time_copy(Index bytes) {
  const Shape shape{ceil_div(bytes, 2 * Type{}.bytes())};
  const Array from({}, shape);
  const Array to({}, shape);
  from.randomise();
  if (!on_gpu) {
    const Index part = ceil_div(from.bytes(), host_threads());
    return seconds_of([&] {
      for_each_on_host(ceil_div(from.bytes(), part), host_threads(), [&](Index i, int /*thread*/) {
        std::memcpy(to.as<char>().data + i * part, from.as<char>().data + i * part,
                    std::min(part, from.bytes() - i * part));
      });
    });
  }
  using Floats = Kokkos::View<float*, MemorySpace, Kokkos::MemoryTraits<Kokkos::Unmanaged>>;
  return seconds_of([&] {
    Kokkos::deep_copy(ExecutionSpace(), Floats(to.as<float>().data, shape[0]),
                      Floats(from.as<float>().data, shape[0]));
  });
}

using Block = Kokkos::View<char*, MemorySpace>;

/// The memory of all arrays. It is used again, since to allocate and free it takes as long as most cases do.
std::vector<Block> blocks;
int sample_count = 0;

Block idle_block(Index bytes) {
  const auto is_idle = [](const Block& block) { return block.use_count() == 1; };
  const auto fits = [&](const Block& block) {
    return is_idle(block) && std::cmp_greater_equal(block.size(), bytes);
  };
  std::ranges::sort(blocks, {}, [](const Block& block) { return block.size(); });
  if (const auto found = std::ranges::find_if(blocks, fits); found != blocks.end()) return *found;
  if (const auto small = std::ranges::find_if(blocks, is_idle); small != blocks.end()) blocks.erase(small);
  // The next case of a suite is often a little larger.
  return blocks.emplace_back(Kokkos::view_alloc(Kokkos::WithoutInitializing, "bench::array"),
                             bytes + bytes / 16);
}

}  // namespace

struct Device::Threads {
  explicit Threads(int count) : pool(count) {}

  HostThreads pool;
  UseThreads use{pool};
};

Device::Device(int threads, int samples) : threads_(std::make_unique<Threads>(threads)) {
  sample_count = samples;
  initialize_kokkos(threads);
  on_device_fault([](const char* message) {
    std::fprintf(stderr, "error: %s\n", message);
    std::_Exit(3);
  });
}

Device::~Device() {
  blocks.clear();
  Kokkos::finalize();
}

bool Device::is_gpu() { return on_gpu; }

Array::Array(Type type, const Shape& shape)
    : type_(type),
      shape_(shape),
      storage_(Kokkos::subview(idle_block(bytes()), std::pair<Index, Index>{0, bytes()})) {
  Kokkos::deep_copy(storage_, static_cast<char>(-1));
}

void Array::randomise() const { type_.is_double ? randomise_as<double>(*this) : randomise_as<float>(*this); }

void Array::assign(const Array& other, bool transposed) const {
  if (!transposed) return Kokkos::deep_copy(ExecutionSpace(), storage_, other.storage_);
  with_type(type_, [&]<class T>(T) {
    Kokkos::parallel_for(
        "bench::transpose", Range(0, element_count(shape_)),
        Transpose<T>{other.as<T>().data, as<T>().data, other.shape_.end()[-2], other.shape_.back()});
  });
}

double Array::distance(const Array& other, double scale) const {
  return type_.is_double ? distance_of<double>(*this, other, scale) : distance_of<float>(*this, other, scale);
}

double seconds_once(const std::function<void()>& run) {
  wait_for(ExecutionSpace());
  const auto start = std::chrono::steady_clock::now();
  run();
  wait_for(ExecutionSpace());
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double seconds_of(const std::function<void()>& run) {
  constexpr double sample_seconds = 2e-3;
  const double first = seconds_once(run);
  if (sample_count == 0) return first;
  const double estimate = seconds_once(run);
  if (estimate > (on_gpu ? 0.02 : 0.1)) return std::min(first, estimate);
  const int calls = std::clamp(static_cast<int>(sample_seconds / estimate), 1, 100);
  std::vector<double> samples;
  if (calls == 1) samples.push_back(estimate);
  while (std::ssize(samples) < sample_count) {
    samples.push_back(seconds_once([&] {
      for (int call = 0; call < calls; ++call) run();
    }));
  }
  std::ranges::sort(samples);
  return samples[samples.size() / 2] / calls;
}

double copy_seconds(Index bytes) {
  static std::map<long, double> seconds_per_byte;
  const auto size = static_cast<double>(bytes);
  const auto [known, is_new] = seconds_per_byte.try_emplace(std::lround(64 * std::log2(size)));
  if (is_new) known->second = time_copy(bytes) / size;
  return known->second * size;
}

PeerResult fastest(const std::vector<PeerCall>& calls, const std::function<void()>& restore) {
  const double overhead = restore ? seconds_of(restore) : 0;
  PeerResult best{.name = "", .seconds = HUGE_VAL};
  for (const PeerCall& call : calls) {
    const double seconds = seconds_of([&] {
      if (restore) restore();
      call.run();
    });
    if (seconds - overhead < best.seconds) best = {call.name, seconds - overhead};
  }
  return best;
}

Shape as_batch(const Shape& shape) {
  return {element_count({shape.begin(), shape.end() - 2}), shape.end()[-2], shape.back()};
}

PeerResult best_peer(const std::vector<PeerCall>& calls, const Array& ours, const Array& theirs,
                     double scale) {
  calls.front().run();
  const double error = ours.distance(theirs, scale);
  PeerResult best = fastest(calls);
  best.error = error;
  return best;
}

}  // namespace crunch::bench
