#pragma once

#include "engine/ops/signals/transform.hpp"

namespace crunch::ops {

struct TransformStage {
  TransformSettings settings;
  /// The numbers of its windows among the operands of the whole transform.
  std::vector<int> windows{};
};

/// Transforms of one axis each, which in this order do what `Fft` does for all axes of an array of `shape`.
/// `all.options` lists its axes.
[[nodiscard]] std::vector<TransformStage> one_axis_at_a_time(const Shape& shape,
                                                             const TransformSettings& all);

}  // namespace crunch::ops
