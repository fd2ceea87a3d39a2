#pragma once

#include "engine/ops/operands.hpp"

namespace crunch::ops {

/// Of a real value, along an axis that is not empty. That axis is needed whole.
[[nodiscard]] NodePointer make_median(const Value& x, int axis);

/// `numpy.interp`. Its operands are `x`, and the places and the values of `points`, all in f64.
[[nodiscard]] NodePointer make_interpolation(const Value& x, Index points, std::optional<double> left,
                                             std::optional<double> right);

}  // namespace crunch::ops
