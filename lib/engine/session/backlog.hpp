#pragma once

#include <unordered_map>

#include "engine/graph/graph.hpp"

namespace crunch::session {

/// The number of holds on each value that has any.
using Holds = std::unordered_map<graph::ValueId, int>;

/// The held values that are worth computing although nobody has asked for them.
///
/// A solver asks for its residual in each round, and not for its sum `x += alpha * p`. Each round's p would
/// then be kept for the sake of x. So x is computed once it stands for several times its size in such values,
/// provided that only light steps lead to it, which are cheap and can't fail.
[[nodiscard]] std::vector<graph::Output> backlog_of(const graph::Graph& graph, const Holds& holds,
                                                    const graph::IsKnown& is_known);

}  // namespace crunch::session
