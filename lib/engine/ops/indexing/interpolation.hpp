#pragma once

#include "engine/ops/operands.hpp"

namespace crunch::ops {

/// `numpy.interp`. Its operands are `x`, and the places and the values of `points`, all in f64.
[[nodiscard]] NodePointer make_interpolation(const Value& x, Index points, std::optional<double> left,
                                             std::optional<double> right);

}  // namespace crunch::ops
