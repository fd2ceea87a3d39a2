#pragma once

#include "engine/ops/operands.hpp"

namespace crunch::ops {

/// NumPy's `sort` or stable `argsort` along the last axis, which is not empty. `x` is real, with 4 or 8
/// bytes.
[[nodiscard]] NodePointer make_sort(const Value& x, bool yields_places);

}  // namespace crunch::ops
