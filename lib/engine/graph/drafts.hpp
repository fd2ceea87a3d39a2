#pragma once

#include "engine/graph/axis_classes.hpp"

namespace crunch::graph {

using Calls = std::set<CallId>;

/// A candidate for the pass that writes the results of `calls`.
struct Draft {
  std::vector<CallId> calls;
  Pass pass;
  /// The memory that its smallest efficient slab takes.
  Index bytes = 0;
  /// Each is a set of calls that, if an earlier pass kept their results, might let this one use smaller
  /// slabs.
  std::vector<Calls> remedies{};
  /// Sums within one block. Keeping them is the last remedy.
  Calls short_sums{};
  /// The calls whose results an earlier pass must keep before this one can run at all.
  Calls needs{};
  /// Whether it ends at the horizon, and so is only the last part of a pass.
  bool is_cut_short = false;
};

/// Drafts passes, and knows which calls are *kept*: computed by one pass, and read by later ones.
class Drafter {
 public:
  Drafter(const Graph& graph, const Cutting& cutting)
      : is_kept(graph.calls().size()), graph_(graph), cutting_(cutting), classes_(graph) {}

  /// The pass takes in all calls up to the inputs and the kept values, or `horizon` of them. It cuts the axes
  /// that meet no obstacle on the way.
  [[nodiscard]] Draft draft(const std::vector<CallId>& calls, std::size_t horizon = Tracing{}.horizon) const;

  /// Groups of those `calls` whose grids are alike, so that they are likely to make one pass.
  [[nodiscard]] std::vector<std::vector<CallId>> alike(const std::vector<CallId>& calls) const;

  /// The arrays may take half of the memory. The rest is for the kernels, and for widening.
  [[nodiscard]] bool fits(Index bytes) const { return bytes <= cutting_.memory / 2; }

  /// Whether several slabs of this size can be in flight, and none of them takes long.
  [[nodiscard]] bool is_comfortable(Index bytes) const {
    return bytes <= std::min<Index>(cutting_.memory / 4, 64 << 20);
  }

  [[nodiscard]] const Graph& graph() const { return graph_; }
  [[nodiscard]] const Cutting& cutting() const { return cutting_; }

  /// For each call.
  std::vector<bool> is_kept;

 private:
  void cut_a_sum(Draft& best, const std::vector<Target>& targets, const Calls& sums, Tracing tracing) const;

  const Graph& graph_;
  const Cutting& cutting_;
  AxisClasses classes_;
};

[[nodiscard]] double read_bytes(const Pass& pass);
[[nodiscard]] double result_bytes(const Graph& graph, const Calls& calls);

/// Whether a value of so many `bytes` is worth keeping, to spare a pass that reads `source_bytes`.
[[nodiscard]] inline bool is_small_beside(double bytes, double source_bytes) {
  return 4 * bytes <= source_bytes;
}

}  // namespace crunch::graph
