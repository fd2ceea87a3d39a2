#pragma once

#include "engine/ops/operands.hpp"

// One level of the tree through which a tall matrix streams (crunch/tall/row_blocks.hpp). Matrices lie along
// the last two axes. A *top* is `[..., block, n, columns]`, and at the root `[..., n, columns]`.
namespace crunch::ops {

/// The reflectors of the blocks of matrices that have so many `rows`.
struct ReflectorValues {
  Index rows = 0;
  Value vectors;
  Value taus;
};

/// Its results are the triangles as a top, the vectors and the taus. A root that `can_fail` has outcomes.
[[nodiscard]] NodePointer make_reflectors(const Value& a, bool can_fail);

/// The top of `Qᴴ B`. Its operands are the vectors, the taus and B.
[[nodiscard]] NodePointer make_projection(const ReflectorValues& q, const Value& b);

/// Q times a top. Its operands are the vectors, the taus, and the top unless that is the identity.
[[nodiscard]] NodePointer make_expansion(const ReflectorValues& q, const std::optional<Value>& top);

}  // namespace crunch::ops
