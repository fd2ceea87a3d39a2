#include "crunch/fft/options.hpp"

#include "crunch/core/error.hpp"

namespace crunch {

Shape fft_lengths(const Shape& input, const FftOptions& options) {
  Shape lengths = options.lengths;
  if (lengths.empty()) {
    for (const int axis : options.axes) lengths.push_back(input[axis]);
    if (options.transform == Transform::irfft) lengths.back() = 2 * (lengths.back() - 1);
  }
  for (std::size_t i = 0; i < lengths.size(); ++i) {
    if (lengths[i] >= 1 && lengths[i] <= max_fft_length) continue;
    const std::string axis = "axis " + std::to_string(options.axes[i]) + " of shape " + to_string(input);
    if (lengths[i] < 1) throw InputError(axis + " leaves no points to transform");
    throw InputError(axis + " gives a transform of " + std::to_string(lengths[i]) + " points; the limit is " +
                     std::to_string(max_fft_length));
  }
  return lengths;
}

Shape fft_result_shape(const Shape& input, const FftOptions& options) {
  const Shape lengths = fft_lengths(input, options);
  Shape result = input;
  for (std::size_t i = 0; i < lengths.size(); ++i) result[options.axes[i]] = lengths[i];
  if (options.transform == Transform::rfft) result[options.axes.back()] = lengths.back() / 2 + 1;
  return result;
}

double fft_scale(const FftOptions& options, Index points) {
  const bool inverse = options.transform == Transform::ifft || options.transform == Transform::irfft;
  if (options.norm == Norm::ortho) return 1 / std::sqrt(static_cast<double>(points));
  return inverse == (options.norm == Norm::backward) ? 1 / static_cast<double>(points) : 1;
}

}  // namespace crunch
