#pragma once

#include "crunch/graph/graph.hpp"

namespace crunch::graph {

/// One call, as a pass makes it for each slab.
struct Step {
  /// Nothing for a step that copies a part of its one operand, where a node yields more than the next one
  /// needs.
  std::optional<CallId> call;
  /// The node's grid, as an array in the pass's.
  Binding place;
  /// Numbers in `Pass::arrays`.
  std::vector<int> operands{};
  std::vector<int> results{};
  /// Whether it feeds a sum that the slabs cut, or is one. The other steps wait for the slab that ends the
  /// sums.
  bool is_summing = false;
};

/// Calls that run slab by slab over one grid. Its operands are read, and its results written.
struct Pass {
  Grid grid;
  /// The values of the grid's operands and results.
  std::vector<ValueId> reads{};
  std::vector<ValueId> writes{};
  /// Every array of which a slab has a part, and which of them are the grid's operands and results.
  std::vector<Binding> arrays{};
  std::vector<int> read{};
  std::vector<int> written{};
  std::vector<Step> steps{};
  /// The other arrays of each buffer. One takes it over when the one before is no longer needed.
  std::vector<std::vector<int>> buffers{};
  /// The number of its first read, among those of all passes.
  std::size_t first_read = 0;

  [[nodiscard]] Index buffer_bytes(std::size_t buffer, const Shape& tile) const;

  /// What all arrays of one slab take together.
  [[nodiscard]] Index slab_bytes(const Shape& tile) const;
};

struct Cutting {
  Index memory = 0;
  /// For each output, an axis that its pass must be able to cut, as shards do. Or empty.
  std::vector<int> shard_axes{};
};

/// Passes that, in order, write the outputs of `graph`, and the values that a later pass reads. No call may
/// take a result of a call that has an output. The passes change no bit, since each kernel is planned for
/// whole shapes.
[[nodiscard]] std::vector<Pass> cut_into_passes(const Graph& graph, const Cutting& cutting);

/// The ways to cut all outputs alike: for each, an axis of every output. Those that need no further pass come
/// alone.
[[nodiscard]] std::vector<std::vector<int>> common_axes(const Graph& graph);

}  // namespace crunch::graph
