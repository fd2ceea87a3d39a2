#pragma once

#include <vector>

#include "crunch/core/shape.hpp"
#include "crunch/fft/lazy_window.hpp"

namespace crunch {

enum class Transform { fft, ifft, rfft, irfft };
enum class Norm { backward, ortho, forward };
enum class Keep { all, abs, power };

inline constexpr Index max_fft_length = Index{1} << 27;

/// The arguments of `numpy.fft.fftn` and its relatives, and what is commonly done around them.
struct FftOptions {
  Transform transform = Transform::fft;
  /// Distinct and not negative. For a real transform, the last one listed is the halved one.
  std::vector<int> axes{};
  /// NumPy's `s`, one for each axis, or empty.
  Shape lengths{};
  Norm norm = Norm::backward;
  /// `fftshift(fft(ifftshift(x)))`; `lengths` then pads or crops about the centre.
  bool centered = false;
  /// `fftshift` the result.
  bool shift = false;
  Keep keep = Keep::all;
  /// One taper for each axis, as long as that axis of the input, or empty. It comes before all else.
  std::vector<std::vector<double>> windows{};
  /// In place of `windows`, for tapers that are too long to hold on the host.
  std::vector<LazyWindow> lazy_windows{};
  /// The shifts of a `numpy.roll` just before the transform and just after it: one for each axis, or empty.
  Shape input_rolls{};
  Shape output_rolls{};
};

/// Throws `std::invalid_argument` unless the axes are distinct ones of `input`, and the other options fit
/// them.
void require_fft_options(const Shape& input, const FftOptions& options);

/// The length of the transform along each of `options.axes`. Both functions throw InputError if there
/// are no points to transform, or more than `max_fft_length`.
[[nodiscard]] Shape fft_lengths(const Shape& input, const FftOptions& options);
[[nodiscard]] Shape fft_result_shape(const Shape& input, const FftOptions& options);

/// What `options.norm` multiplies a transform of `points` by.
[[nodiscard]] double fft_scale(const FftOptions& options, Index points);

}  // namespace crunch
