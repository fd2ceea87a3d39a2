#include "crunch/spectral/options.hpp"

#include <algorithm>
#include <utility>
#include "crunch/core/operand_check.hpp"

namespace crunch {

SpectralOptions SpectralOptions::with_lazy_window() const {
  SpectralOptions options = *this;
  if (!window.empty()) options.lazy_window = lazy_window_of(std::exchange(options.window, {}));
  return options;
}

double SpectralOptions::amplitude_scale() const {
  long double sum = 0;
  long double squares = 0;
  with_lazy_window().lazy_window.for_each_piece([&](Index /*first*/, std::span<const double> weights) {
    for (const long double weight : weights) {
      sum += weight;
      squares += weight * weight;
    }
  });
  return static_cast<double>(1 / (scale == PowerScale::density ? std::sqrt(sample_rate * squares) : sum));
}

void SpectralOptions::require_step(const char* call, const Shape& x, Index first_segment, Index block) const {
  const Index count = std::max<Index>(segments_in(x.back()), 0);
  const Index left = segments() - first_segment;
  if (count != left && (count > left || count == 0 || count % block != 0)) {
    Shape wanted = x;
    wanted.back() = samples - first_segment * step();
    refuse_shape(call, "x", x, wanted);
  }
  crunch::require_step(call, "segments", first_segment, count, block, segments());
}

Index psd_block_segments(const SpectralOptions& options) {
  // Blocks are all about as long, so that the last one idles no lanes.
  return even_part(options.segments(), std::clamp<Index>((Index{1} << 22) / options.length, 1, 32));
}

Index csd_block_segments(const SpectralOptions& options, Index channels) {
  // A block's sums take as much memory as the spectra of `channels` segments, so it should have many more.
  const Index worthwhile = std::clamp<Index>(8 * channels, 256, 2048);
  const Index fitting = (Index{1} << 27) / (options.length * std::max<Index>(1, channels));
  // Two segments may be transformed as one.
  return round_up(even_part(options.segments(), std::clamp<Index>(fitting, 1, worthwhile)), 2);
}

}  // namespace crunch
