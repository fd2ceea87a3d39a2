#pragma once

#include <limits>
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
  /// Calls that are needed at too many different places, or with too wide a margin. The pass reads their
  /// results, so they must be kept.
  std::set<CallId> overused{};
  /// Calls that sum over several blocks, but whose summed axis this pass doesn't cut.
  std::set<CallId> whole_sums{};
  /// Calls that sum within one block, and so can't be cut at all.
  std::set<CallId> short_sums{};
  /// Whether it reads values only because they lie beyond the horizon.
  bool is_cut_short = false;
};

struct Tracing {
  /// It limits the margins.
  Index memory = std::numeric_limits<Index>::max();
  /// The outermost sums with so many terms run along the grid's summed axis.
  Index summed_extent = 1;
  /// The most calls to follow beside the targets.
  std::size_t horizon = std::numeric_limits<std::size_t>::max();
};

/// Follows the values back from `targets`, to the inputs and to the results of kept calls. It takes time in
/// proportion to the calls of the pass. No target may depend on another.
[[nodiscard]] Trace trace(const Graph& graph, const std::vector<bool>& is_kept,
                          const std::vector<Target>& targets, const Tracing& tracing = {});

}  // namespace crunch::graph
