#pragma once

#include <set>

#include "engine/graph/passes.hpp"

namespace crunch::graph {

/// A call whose results a pass writes.
struct Target {
  CallId call = 0;
  /// For each batch axis of the pass, the batch axis of the call's grid that runs along it.
  std::vector<int> axes{};
};

/// A pass as it was traced, with the calls that would make it wasteful or impossible to run.
struct Trace {
  Pass pass;
  /// For each axis of the grid: the calls that would be computed again for each slab along it, because they
  /// need that axis whole or don't have it. Unless they are kept from an earlier pass, the axis must not be
  /// cut.
  std::vector<std::set<CallId>> obstacles{};
  /// Calls that are needed at too many different places. The pass is incomplete while there are any.
  std::set<CallId> overused{};
  /// Calls that sum over several blocks, but whose summed axis this pass doesn't cut.
  std::set<CallId> whole_sums{};
};

/// Follows each use of a value back from `targets`, to the inputs and to the results of `kept` calls. The
/// outermost sums with `summed_extent` terms run along the grid's summed axis.
[[nodiscard]] Trace trace(const Graph& graph, const std::set<CallId>& kept,
                          const std::vector<Target>& targets, Index summed_extent = 1);

}  // namespace crunch::graph
