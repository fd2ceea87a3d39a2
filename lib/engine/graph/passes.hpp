#pragma once

#include <map>

#include "engine/graph/graph.hpp"

namespace crunch::graph {

/// One call, as a pass makes it for each slab.
struct Step {
  /// Nothing for a step that copies a part of its one operand, where a node yields more than the next one
  /// needs.
  std::optional<CallId> call;
  /// Maps a slab of the pass's grid to the region of the node's grid that the step computes for it.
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
  /// The arrays that are neither read nor written live in buffers on the device. This lists the arrays that
  /// use each buffer, one after another: the next takes it over when no step needs the one before any more.
  std::vector<std::vector<int>> buffers{};
  /// If the `reads` of all passes are numbered through, this is the number of its first.
  std::size_t first_read = 0;

  [[nodiscard]] Index buffer_bytes(std::size_t buffer, const Shape& tile) const;

  /// What all arrays of one slab take together.
  [[nodiscard]] Index slab_bytes(const Shape& tile) const;
};

struct Cutting {
  /// In place of an axis, for an output that isn't cut.
  static constexpr int in_each_shard = -1;
  static constexpr int in_first_shard = -2;

  Index memory = 0;
  /// With shards: for the call of each output, the batch axis of its grid that its pass must be able to cut.
  std::map<CallId, int> shard_axes{};
};

/// Passes that, in order, write the outputs of `graph`, and the values that a later pass reads. No call may
/// take a result of a call that has an output. The passes change no bit, since each kernel is planned for
/// whole shapes.
[[nodiscard]] std::vector<Pass> cut_into_passes(const Graph& graph, const Cutting& cutting);

/// The batch axes that all outputs of a graph have. They follow from the graph alone, whatever the memory.
struct CommonAxes {
  /// The pass that would compute all outputs at once. The axes are the batch axes of its grid.
  Pass pass;
  /// For each axis: which axis it is in the grid of each output's call.
  std::vector<std::map<CallId, int>> of_calls{};
  /// For each axis: whether it can be cut without keeping any value from an earlier pass.
  std::vector<bool> needs_no_further_pass{};
};

[[nodiscard]] CommonAxes common_axes(const Graph& graph);

}  // namespace crunch::graph
