#pragma once

#include "engine/graph/node.hpp"

namespace crunch::graph {

/// The axes of each result of `node`. One that runs along an axis of the grid is that of the first operand
/// which has a name there. No two axes of a result have the same name: the second `channel` becomes
/// `channel_2`.
[[nodiscard]] std::vector<Axes> result_axes(const Node& node, const std::vector<Axes>& operands);

/// Renames the axes that have the name of an earlier one.
void tell_apart(Axes& axes);

}  // namespace crunch::graph
