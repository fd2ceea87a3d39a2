#pragma once

#include <vector>

#include "crunch/core/shape.hpp"
#include "crunch/fft/lazy_window.hpp"

namespace crunch {

enum class Detrend { constant, none, linear };
enum class PowerScale { density, spectrum };

/// The arguments of `scipy.signal.welch`. The caller sees to it that
/// `0 <= overlap < segment() <= min(samples, length)`.
struct SpectralOptions {
  /// Of a whole recording, even if it arrives in steps.
  Index samples = 0;
  /// One weight for each sample of a segment.
  std::vector<double> window{};
  Index overlap = 0;
  /// What each segment is padded to.
  Index length = 0;
  double sample_rate = 1;
  Detrend detrend = Detrend::constant;
  PowerScale scale = PowerScale::density;
  /// Whether other channels will lie between the samples of one. It changes speed and work space, never bits.
  bool interleaved = false;
  /// In place of `window`, for one that is too long to hold on the host.
  LazyWindow lazy_window{};

  /// The same options with `window` turned into `lazy_window`, which makes them cheap to copy.
  [[nodiscard]] SpectralOptions with_lazy_window() const;

  [[nodiscard]] Index segment() const { return window.empty() ? lazy_window.length : std::ssize(window); }
  [[nodiscard]] Index step() const { return segment() - overlap; }
  [[nodiscard]] Index segments_in(Index count) const { return (count - overlap) / step(); }
  [[nodiscard]] Index samples_in(Index segments) const { return segments * step() + overlap; }
  [[nodiscard]] Index segments() const { return segments_in(samples); }

  /// Refuses samples of the shape `x` unless they hold whole blocks of segments, or the last ones.
  void require_step(const char* call, const Shape& x, Index first_segment, Index block) const;

  /// Real samples give one side of the spectrum.
  [[nodiscard]] Index bins(bool complex) const { return complex ? length : length / 2 + 1; }

  /// What a bin is multiplied by, so that its square is in the unit of `scale`.
  [[nodiscard]] double amplitude_scale() const;
};

/// The segments that are summed in working precision. A step begins at a multiple of them.
[[nodiscard]] Index psd_block_segments(const SpectralOptions& options);
[[nodiscard]] Index csd_block_segments(const SpectralOptions& options, Index channels);

}  // namespace crunch
