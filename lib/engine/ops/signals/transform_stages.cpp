#include "engine/ops/signals/transform_stages.hpp"

#include <algorithm>
#include <utility>

namespace crunch::ops {
namespace {

/// A bin of a real input is real if its frequency along each axis is zero or half the length.
std::vector<Shape> real_bins_of(const Shape& shape, const FftOptions& options) {
  const Shape lengths = fft_lengths(shape, options);
  const Shape result = fft_result_shape(shape, options);
  std::vector<Shape> bins(shape.size());
  for (std::size_t i = 0; i < lengths.size(); ++i) {
    const Index count = result[options.axes[i]];
    const Index roll = options.output_rolls.empty() ? 0 : options.output_rolls[i] % count + count;
    const Index zero = (options.centered || options.shift ? count / 2 : 0) + roll;
    bins[options.axes[i]] = {zero % count};
    if (lengths[i] % 2 == 0) bins[options.axes[i]].push_back((zero + lengths[i] / 2) % count);
  }
  return bins;
}

TransformStage stage_along(std::size_t i, const TransformSettings& all) {
  const FftOptions& options = all.options;
  const auto own = [&](const Shape& values) { return values.empty() ? Shape{} : Shape{values[i]}; };
  const bool is_forward = options.transform == Transform::fft || options.transform == Transform::rfft;
  const Transform complex = is_forward ? Transform::fft : Transform::ifft;
  TransformStage stage{{.options = {.transform = i + 1 == options.axes.size() ? options.transform : complex,
                                    .lengths = own(options.lengths),
                                    .norm = options.norm,
                                    .centered = options.centered,
                                    .shift = options.shift,
                                    .input_rolls = own(options.input_rolls),
                                    .output_rolls = own(options.output_rolls)},
                        .axes = {options.axes[i]},
                        .window = all.window}};
  for (int operand = 0; operand < std::ssize(all.window_operands); ++operand) {
    if (std::cmp_not_equal(all.window_operands[operand], i)) continue;
    stage.settings.window_operands = {0};
    stage.windows = {operand + 1};
  }
  return stage;
}

}  // namespace

std::vector<TransformStage> one_axis_at_a_time(const Shape& shape, const TransformSettings& all) {
  const FftOptions& options = all.options;
  std::vector<TransformStage> stages;
  for (std::size_t i = options.axes.size(); i-- > 0;) stages.push_back(stage_along(i, all));
  // The last axis goes first, except that irfft can only end with its real axis.
  if (options.transform == Transform::irfft) std::ranges::rotate(stages, stages.begin() + 1);
  stages.back().settings.options.keep = options.keep;
  if (options.transform == Transform::rfft && options.keep == Keep::all)
    stages.back().settings.real_bins = real_bins_of(shape, options);
  return stages;
}

}  // namespace crunch::ops
