#include "crunch/fft/options.hpp"

#include "crunch/core/error.hpp"
#include "crunch/core/operand_check.hpp"

namespace crunch {

void require_fft_options(const Shape& input, const FftOptions& options) {
  const char* const call = "crunch::Fft";
  const std::size_t count = options.axes.size();
  const auto is_wrong = [&](int axis) {
    return axis < 0 || axis >= std::ssize(input) || std::ranges::count(options.axes, axis) > 1;
  };
  if (count == 0 || std::ranges::any_of(options.axes, is_wrong)) {
    refuse_call(call, to_string(Shape(options.axes.begin(), options.axes.end())) +
                          " are not distinct axes of the shape " + to_string(input));
  }
  for (const std::size_t size : {options.lengths.size(), options.windows.size(), options.lazy_windows.size(),
                                 options.input_rolls.size(), options.output_rolls.size()}) {
    if (size != 0 && size != count)
      refuse_call(call, "lengths, windows and rolls need one entry for each axis");
  }
  for (std::size_t i = 0; i < options.windows.size(); ++i) {
    const Index length = std::ssize(options.windows[i]);
    if (length > 0 && length != input[options.axes[i]])
      refuse_shape(call, "a window", {length}, {input[options.axes[i]]});
  }
}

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
