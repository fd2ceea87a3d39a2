#include "crunch/fft/detail/plans/steps.hpp"

#include <algorithm>

namespace crunch::detail {
namespace {

Index wrapped(Index value, Index length) { return (value % length + length) % length; }

/// With `centered`, the middle of the input becomes point 0. A longer input is cropped about its middle. A
/// shorter one is rotated by its own half, so that its zeros come to lie between its two ends.
void place_input(AxisStep& step, Index extent, const FftOptions& options) {
  const Index length = step.in_length();
  const Index offset = options.centered ? extent / 2 - length / 2 : 0;
  step.first = std::max<Index>(offset, 0);
  step.stored = std::min(extent, length + offset) - step.first;
  const Index middle = options.centered ? extent / 2 - step.first : 0;
  const Index roll = options.input_rolls.empty() ? 0 : options.input_rolls[step.number] % length;
  step.in_rotation = wrapped(middle - roll, length);
}

void place_output(AxisStep& step, const FftOptions& options) {
  const Index length = step.out_length();
  const Index middle = options.centered || options.shift ? length / 2 : 0;
  const Index roll = options.output_rolls.empty() ? 0 : options.output_rolls[step.number] % length;
  step.out_rotation = wrapped(middle + roll, length);
}

}  // namespace

std::vector<AxisStep> plan_steps(const Shape& input, const FftOptions& options) {
  const Shape lengths = fft_lengths(input, options);
  const bool forward = options.transform == Transform::fft || options.transform == Transform::rfft;
  const Transform complex = forward ? Transform::fft : Transform::ifft;
  std::vector<AxisStep> steps;
  for (std::size_t i = lengths.size(); i-- > 0;) {
    AxisStep step{steps.empty() ? options.transform : complex, options.axes[i], i, lengths[i],
                  fft_scale(options, lengths[i])};
    place_input(step, input[step.axis], options);
    place_output(step, options);
    if (!options.windows.empty()) step.window = lazy_window_of(options.windows[i]);
    if (!options.lazy_windows.empty()) step.window = options.lazy_windows[i];
    steps.push_back(step);
  }
  // The last axis goes first, except that irfft can only end with its real axis.
  if (options.transform == Transform::irfft) std::rotate(steps.begin(), steps.begin() + 1, steps.end());
  steps.back().keep = options.keep;
  return steps;
}

}  // namespace crunch::detail
