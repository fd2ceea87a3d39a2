#include "engine/job/generate.hpp"

#include <algorithm>
#include <array>
#include <numbers>

#include "base/sys/scramble.hpp"
#include "base/sys/thread_pool.hpp"
#include "files/arrays/array.hpp"

namespace crunch::job {
namespace {

using sys::scramble;

c128 polar(double magnitude, double turns) {
  const double angle = 2 * std::numbers::pi * turns;
  return {magnitude * std::cos(angle), magnitude * std::sin(angle)};
}

class Signal {
 public:
  explicit Signal(const GenerateRequest& request) : request_(request), key_(scramble(request.seed)) {}

  c128 operator()(Index element) const {
    // Box and Muller's method. Both parts have unit variance.
    const c128 noise = polar(std::sqrt(-2 * std::log(1 - uniform(4 * element))), uniform(4 * element + 1));
    if (request_.kind == GenerateRequest::Kind::normal) return noise;

    struct Tone {
      double cycles_per_sample;
      double amplitude;
    };
    constexpr std::array<Tone, 3> tones{{{0.0625, 1}, {0.1875, 0.5}, {0.3125, 0.25}}};
    const Index row = element / request_.shape.back();
    const auto time = static_cast<double>(element % request_.shape.back());
    c128 value = noise * 0.1;
    for (Index i = 0; i < std::ssize(tones); ++i) {
      const double phase = uniform(4 * (row * std::ssize(tones) + i) + 2);
      value = value + polar(tones[i].amplitude, std::fmod(tones[i].cycles_per_sample * time, 1) + phase);
    }
    return value;
  }

 private:
  [[nodiscard]] double uniform(std::uint64_t counter) const {
    return static_cast<double>(scramble(key_ + (counter + 1) * 0x9e3779b97f4a7c15) >> 11) * 0x1p-53;
  }

  const GenerateRequest& request_;
  std::uint64_t key_;
};

}  // namespace

output::Report generate(const GenerateRequest& request, const output::OutputOptions& options, int threads) {
  const Shape& shape = request.shape;
  if (shape.size() > 32 || std::ranges::min(shape) < 0) {
    throw InputError("--shape takes up to 32 lengths, none negative");
  }
  h5::require_within_limit(shape, "the result");
  const h5::ResultArray array{options.address.path, shape, request.type, options.address.path};
  output::Output output(options, {array}, {});
  output.create();

  sys::ThreadPool pool(threads);
  const Signal signal(request);
  const Partition tiles(whole(shape), run_tile(shape, 1 << 17));
  pool.for_each(tiles.size(), [&](Index i) {
    with_type(request.type, [&]<class T>(T) {
      std::vector<T> values(tiles[i].size());
      Index element = offset_of(tiles[i].start, dense_strides(shape));
      for (T& value : values) value = scalar_cast<T>(signal(element++));
      output.write(0, tiles[i], reinterpret_cast<const std::byte*>(values.data()));
    });
  });
  return output.publish({{"operation", "generate"}, {"bytes_out", array.stored_bytes()}}, pool);
}

}  // namespace crunch::job
