#pragma once

#include "engine/ops/operands.hpp"

namespace crunch::ops {

/// An array of this `shape`, into which each operand is written at its `places`, one after another. Together
/// they cover it, and none is empty.
[[nodiscard]] NodePointer make_patches(const Shape& shape, Type type, std::vector<Hyperslab> places);

}  // namespace crunch::ops
