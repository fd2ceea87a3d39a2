#pragma once

#include "engine/ops/operands.hpp"

namespace crunch::session {

/// Does the work of `node` for each of so many `rounds`. The results have the rounds as a further first axis,
/// and so has each operand that `differs` between them. Its kernel is planned once, and launched for each
/// round.
///
/// Null if the node's slabs depend on values, if it watches for a NaN, or if one item would be large. An item
/// has its whole sum.
[[nodiscard]] ops::NodePointer make_repeated(std::shared_ptr<const graph::Node> node, Index rounds,
                                             std::vector<bool> differs);

}  // namespace crunch::session
