#pragma once

#include <map>

#include "engine/graph/graph.hpp"

namespace crunch::session {

/// The calls of a larger graph that some of its values need. Its inputs are the values at which they begin.
struct Part {
  graph::Graph graph;
  /// For each of its values: the number in the larger graph.
  std::vector<graph::ValueId> originals;
};

using graph::IsKnown;

/// Goes back from the `outputs` to inputs and known values, in a time that depends on the part alone. The
/// `replacements` are calls that compute single values in another way.
[[nodiscard]] Part part_of(const graph::Graph& whole, const std::vector<graph::Output>& outputs,
                           const IsKnown& is_known,
                           const std::map<graph::ValueId, graph::Call>& replacements = {});

}  // namespace crunch::session
