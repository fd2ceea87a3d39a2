#pragma once

#include "engine/ops/operands.hpp"

namespace crunch::ops {

/// `source` after an assignment of `values` to some `places`, which count the flat elements of so many
/// neighbouring `axes` from `axis` on. In `values`, one axis stands for those: it has a place for each of the
/// `places`, or only one. A slab has all places, and all values of its own rows. Nothing is empty.
[[nodiscard]] NodePointer make_scatter(const Value& source, const Value& places, const Value& values,
                                       int axis, int axes);

}  // namespace crunch::ops
