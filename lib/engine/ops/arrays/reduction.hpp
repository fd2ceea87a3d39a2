#pragma once

#include "crunch/arrays/reduce_plan.hpp"
#include "engine/ops/operands.hpp"

namespace crunch::ops {

enum class Reduction { sum, min, max, argmin, argmax, prod };

/// Reduces one axis of `value`, which the result drops. Only a sum and a product take complex values,
/// or an empty axis. Of booleans and integers they are int64, or uint64 for unsigned ones. NaN counts as the
/// least and the greatest value. `argmin` and `argmax` give its first place, as int64.
[[nodiscard]] NodePointer make_reduction(Reduction reduction, const Value& value, int axis);

/// Null for any other node than those.
[[nodiscard]] const ReduceOptions* reduce_options_of(const graph::Node& node);

}  // namespace crunch::ops
