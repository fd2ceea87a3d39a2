#pragma once

#include "engine/ops/operands.hpp"

namespace crunch::ops {

enum class Reduction { sum, min, max, argmin, argmax };

/// Reduces one axis of `value`, which the result drops. Only a sum takes complex values, or an empty axis.
/// NaN counts as the least and the greatest value. `argmin` and `argmax` give its first place, as f64.
[[nodiscard]] NodePointer make_reduction(Reduction reduction, const Value& value, int axis);

}  // namespace crunch::ops
