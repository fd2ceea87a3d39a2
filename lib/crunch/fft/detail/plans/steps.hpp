#pragma once

#include <vector>

#include "crunch/fft/options.hpp"

namespace crunch::detail {

/// The pass over one axis, with all that the options ask of that axis.
struct AxisStep {
  Transform transform = Transform::fft;
  int axis = 0;
  /// Its position among the options' axes.
  std::size_t number = 0;
  Index length = 1;
  double scale = 1;
  /// It takes `stored` values of the input from `first` on, and zeros after them.
  Index first = 0;
  Index stored = 0;
  /// As in a LineMap.
  Index in_rotation = 0;
  Index out_rotation = 0;
  /// Of the whole axis of the input.
  LazyWindow window{};
  Keep keep = Keep::all;

  [[nodiscard]] Index in_length() const { return transform == Transform::irfft ? length / 2 + 1 : length; }
  [[nodiscard]] Index out_length() const { return transform == Transform::rfft ? length / 2 + 1 : length; }
};

/// In the order in which they run.
[[nodiscard]] std::vector<AxisStep> plan_steps(const Shape& input, const FftOptions& options);

}  // namespace crunch::detail
