#pragma once

#include "crunch/fft/options.hpp"
#include "engine/ops/operands.hpp"

// What transforms and spectra make of an axis that has a name.
namespace crunch::ops {

/// Gives the transformed axes of `result` the frequencies of `numpy.fft.fftfreq`, for the spacing of the
/// coordinates of `input`, or else for 1. An inverse transform brings back the axis that frequencies came
/// from.
void name_transformed_axes(const FftOptions& options, const Axes& input, Axes& result);

struct SampleRate {
  double value = 1;
  /// The unit of time that it counts in. Empty if that is not known.
  std::string time_unit = "samples";
};

/// The rate that the user has `given`, or else that of the coordinates of an `axis`, or else 1. Throws
/// InputError if it would come from coordinates that are not even.
[[nodiscard]] SampleRate sample_rate_of(const Value& x, int axis, std::optional<double> given,
                                        const Messages& messages);

}  // namespace crunch::ops
