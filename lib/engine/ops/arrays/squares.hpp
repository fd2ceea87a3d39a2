#pragma once

#include "engine/ops/operands.hpp"

// The two ends of a norm or a standard deviation, between which a plain sum runs. Squares of 1e-23 or 1e23
// don't fit single precision, so they travel in a wider form.
namespace crunch::ops {

/// The squared magnitudes of `x`. For single precision they are f64. For double precision they are c128, and
/// only sums of them and `make_root_of_squares` know what they mean.
[[nodiscard]] NodePointer make_wide_squares(const Value& x);

/// `sqrt(sums / divisors)`, in the precision of what was squared. The divisors are f64, in the same shape.
[[nodiscard]] NodePointer make_root_of_squares(const Value& sums);

}  // namespace crunch::ops
