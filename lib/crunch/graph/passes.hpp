#pragma once

#include "crunch/graph/graph.hpp"

namespace crunch::graph {

/// One call, as a pass makes it for each slab.
struct Step {
  CallId call = 0;
  /// The node's grid, as an array in the pass's.
  Binding place;
  /// Numbers in `Pass::arrays`.
  std::vector<int> operands{};
  std::vector<int> results{};
};

/// Calls that run slab by slab over one grid. Its operands are read, and its results written.
struct Pass {
  Grid grid;
  /// The values of the grid's operands and results.
  std::vector<ValueId> reads{};
  std::vector<ValueId> writes{};
  /// Every array of which a slab has a part: the grid's operands, and then the results of the steps.
  std::vector<Binding> arrays{};
  /// Which of those are the grid's results.
  std::vector<int> written{};
  std::vector<Step> steps{};
  /// The number of its first read, among those of all passes.
  std::size_t first_read = 0;
};

/// Passes that, in order, write the outputs of `graph`, and the values that a later pass reads.
[[nodiscard]] std::vector<Pass> cut_into_passes(const Graph& graph);

}  // namespace crunch::graph
