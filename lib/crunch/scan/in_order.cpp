#include "crunch/scan/in_order.hpp"

#include <cstring>

#include "crunch/team/detail/profiling.hpp"
#include "crunch/team/launch.hpp"

namespace crunch {

/// With outputs `y`, a lane takes one block of a line. Without, it takes all blocks in turn, to find the
/// state after each.
struct detail::InOrderCall {
  LineLayout lines;
  Stretch x;
  /// The state before the first block, or with `y` before each, and the times of that array.
  const void* from;
  Index from_times;
  /// The same for the states after the blocks.
  void* to;
  Index to_times;
  Stretch y{};
};

namespace {

/// A product as NumPy rounds it. That of `Complex` has fused multiply-adds.
template <class T>
CRUNCH_INLINE T times(T a, T b) {
  if constexpr (is_complex<T>) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  } else {
    return a * b;
  }
}

template <class T>
struct InOrderKernel {
  static constexpr int max_lanes = 64;
  static constexpr int registers = 128;
  /// The samples that a lane loads together, and takes through a section while it holds that one's state.
  static constexpr int run = is_complex<T> ? 8 : 32;

  detail::InOrderCall call;
  Recurrence::Rule rule;
  const T* coefficients;
  int sections;
  int order;
  int width;
  Index block;
  Index strands;

  /// Turns the first `count` samples into outputs. The values of the `state` are `step` apart.
  CRUNCH_INLINE void multiply(T* state, T (&samples)[run], int count) const {
    T product = *state;
    CRUNCH_UNROLL
    for (int i = 0; i < run; ++i) {
      if (i < count) samples[i] = product = times(product, samples[i]);
    }
    *state = product;
  }

  CRUNCH_INLINE void second_order(const T* b, T* state, Index step, T (&samples)[run], int count) const {
    const T b0 = b[0], b1 = b[1], b2 = b[2], a1 = b[4], a2 = b[5];
    T first = state[0], second = state[step];
    CRUNCH_UNROLL
    for (int i = 0; i < run; ++i) {
      if (i >= count) break;
      const T x = samples[i];
      const T y = samples[i] = times(b0, x) + first;
      first = rule == Recurrence::Rule::sections ? times(b1, x) - times(a1, y) + second
                                                 : second + times(b1, x) - times(a1, y);
      second = times(b2, x) - times(a2, y);
    }
    state[0] = first;
    state[step] = second;
  }

  /// The first value of the state stays in a register, since each output waits for it.
  CRUNCH_INLINE void any_order(T* state, Index step, T (&samples)[run], int count) const {
    const T* const b = coefficients;
    const T* const a = b + order + 1;
    T first = *state;
    CRUNCH_UNROLL
    for (int i = 0; i < run; ++i) {
      if (i >= count) break;
      const T x = samples[i];
      const T y = samples[i] = times(b[0], x) + first;
      const auto next = [&](int k) CRUNCH_INLINED {
        return (k < order ? state[k * step] + times(b[k], x) : times(b[k], x)) - times(a[k], y);
      };
      first = next(1);
      CRUNCH_ROLLED
      for (int k = 1; k < order; ++k) state[k * step] = next(k + 1);
    }
    *state = first;
  }

  CRUNCH_INLINE void advance(T* state, Index step, T (&samples)[run], int count) const {
    if (std::is_integral_v<T> || rule == Recurrence::Rule::product) return multiply(state, samples, count);
    if (order != 2) return any_order(state, step, samples, count);
    for (int s = 0; s < sections; ++s)
      second_order(coefficients + 6 * s, state + 2 * s * step, step, samples, count);
  }

  /// Where a lane is. Its arrays begin with its line, and `state` is that of its present block.
  struct Place {
    const T* x;
    T* y;
    const T* from;
    T* state;
    Index time;
  };

  [[nodiscard]] CRUNCH_INLINE Place first_place(Index strand) const {
    if (strand >= strands)
      return {.x = nullptr, .y = nullptr, .from = nullptr, .state = nullptr, .time = call.x.count};
    const LineLayout lines = call.lines;
    const Index line = strand % lines.count();
    const Index number = strand / lines.count();
    return {
        static_cast<const T*>(call.x.data) + lines.offset(line, call.x.count),
        static_cast<T*>(call.y.data) + lines.offset(line, call.y.count),
        static_cast<const T*>(call.from) + lines.offset(line, call.from_times) + number * width * lines.inner,
        static_cast<T*>(call.to) + lines.offset(line, call.to_times) + number * width * lines.inner,
        number * block};
  }

  CRUNCH_INLINE void take_run(Place& place) const {
    const Index step = call.lines.inner;
    const auto count = static_cast<int>(std::min<Index>(call.x.count - place.time, +run));
    T samples[run] = {};
    CRUNCH_UNROLL
    for (int i = 0; i < run; ++i) {
      if (i < count) samples[i] = place.x[(place.time + i) * step];
    }
    advance(place.state, step, samples, count);
    const Index output = call.x.first + place.time - call.y.first;
    place.time += run;
    if (call.y.data == nullptr) return;
    CRUNCH_UNROLL
    for (int i = 0; i < run; ++i) {
      if (i < count && output + i >= 0 && output + i < call.y.count)
        place.y[(output + i) * step] = samples[i];
    }
  }

  /// The lanes take turns by runs, so that on a CPU too neighbouring lines share what is in the cache.
  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch /*unused*/) const {
    Private<Place, max_lanes> places;
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      places[lane] = first_place(Index{lanes.team().rank} * lane.count + lane.rank);
    });
    const Index end = call.y.data != nullptr ? std::min(call.x.count, +block) : call.x.count;
    for (Index first = 0; first < end; first += block) {
      lanes.each([&](const Worker& lane) CRUNCH_INLINED {
        Place& own = places[lane];
        if (own.time >= call.x.count) return;
        if (first > 0) own.state += width * call.lines.inner;
        for (int k = 0; k < width; ++k) own.state[k * call.lines.inner] = own.from[k * call.lines.inner];
        own.from = own.state;
      });
      for (Index time = first; time < std::min(first + block, end); time += run) {
        lanes.each([&](const Worker& lane) CRUNCH_INLINED {
          if (places[lane].time < call.x.count) take_run(places[lane]);
        });
      }
    }
  }
};

}  // namespace

InOrder::InOrder(Recurrence recurrence, Type type, Index block)
    : recurrence_(std::move(recurrence)), type_(type), block_(block) {}

Index InOrder::block_of(Index length) {
  // The states of a line are held whole, and saved with each checkpoint, so they are far fewer than a block.
  constexpr Index block_for_each_state = 64;
  Index block = 1 << 15;
  while (block < length / block * block_for_each_state) block *= 2;
  return block;
}

void InOrder::reserve(const ExecutionSpace& space) {
  if (recurrence_.coefficients.empty()) return;
  std::vector<std::byte> bytes(recurrence_.coefficients.size() * type_.bytes());
  with_type(type_, [&]<class T>(T /*zero*/) {
    for (std::size_t i = 0; i < recurrence_.coefficients.size(); ++i) {
      const auto rounded = scalar_cast<T>(recurrence_.coefficients[i]);
      std::memcpy(&bytes[i * sizeof(T)], &rounded, sizeof(T));
    }
  });
  coefficients_ = upload(space, "crunch::in_order::coefficients", bytes);
}

void InOrder::launch(const ExecutionSpace& space, const detail::InOrderCall& call) const {
  const ProfilingRegion region("crunch::InOrder");
  const Index strands = call.lines.count() * (call.y.data != nullptr ? ceil_div(call.x.count, block_) : 1);
  const auto launch_as = [&]<class T>(T /*zero*/) {
    using Kernel = InOrderKernel<T>;
    const int lanes =
        on_gpu
            ? Kernel::max_lanes
            : static_cast<int>(std::clamp<Index>(std::min(strands, call.lines.inner), 1, Kernel::max_lanes));
    launch_teams("crunch::in_order", space, {ceil_div(strands, lanes), lanes},
                 Kernel{call, recurrence_.rule, reinterpret_cast<const T*>(coefficients_.data()),
                        recurrence_.sections(), recurrence_.order(), recurrence_.width(), block_, strands});
  };
  type_.is_floating() ? with_type(type_, launch_as) : launch_as(std::uint64_t{});
}

void InOrder::ends(const ExecutionSpace& space, LineLayout lines, const Stretch& x, const void* initial,
                   const Stretch& ends) const {
  const Index state_bytes = recurrence_.width() * lines.inner * type_.bytes();
  std::byte* const to = static_cast<std::byte*>(ends.data) + x.first / block_ * state_bytes;
  if (x.first == 0) return launch(space, {lines, x, initial, recurrence_.width(), to, ends.count});
  launch(space, {lines, x, to - state_bytes, ends.count, to, ends.count});
}

void InOrder::outputs(const ExecutionSpace& space, LineLayout lines, const Stretch& x, const void* starts,
                      void* work, const Stretch& y) const {
  const Index times = ceil_div(x.count, block_) * recurrence_.width();
  launch(space, {lines, x, starts, times, work, times, y});
}

std::string InOrder::describe() const { return "in order, in blocks of " + std::to_string(block_); }

}  // namespace crunch
