#pragma once

#include "crunch/filter/circular.hpp"
#include "engine/ops/operands.hpp"

namespace crunch::ops {

/// A transform of `x` along its last axis, the product with `h`, and the inverse transform. `h` is complex,
/// has all the bins, and is broadcast against the other axes of `x`.
[[nodiscard]] NodePointer make_circular_filter(const Value& x, const Value& h,
                                               const CircularOptions& options);

}  // namespace crunch::ops
