#pragma once

#include "crunch/arrays/chain.hpp"
#include "engine/graph/fused_calls.hpp"
#include "engine/ops/arrays/elementwise.hpp"

namespace crunch::ops {

/// One node for a chain of `calls`. It has the grid of `root`, the last of them, with the `operands` in place
/// of that node's. Those are values of a graph: equal numbers mean equal arrays. `chain` computes all parts
/// but a reduction.
[[nodiscard]] NodePointer make_chain(const graph::Node& root, Chain chain, graph::FusedCalls calls,
                                     const std::vector<int>& operands);

/// For each axis of the array that a chain ending in `root` computes: the axis of the grid that it runs
/// along.
[[nodiscard]] std::vector<int> chain_axes(const graph::Node& root);

/// For a tie by which each place of the grid takes one element: the distance from one to the next.
[[nodiscard]] Index step_of(const graph::Tie& tie);

}  // namespace crunch::ops
