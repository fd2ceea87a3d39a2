#pragma once

#include "engine/graph/axis_classes.hpp"
#include "engine/job/sharding.hpp"
#include "files/publishing/shards.hpp"

// A *total* is a result that combines the items which shards divide among them, as `mean(x, axis=0)` does. No
// shard can compute it. Each *hands over* what it knows: the pieces of a long sum, or its part of a small
// value. `merge` compiles the program again, and runs the calls from there on.
//
// For `each = sum(x, (1, 2)); all = mean(x, 0); top = max(each)`, a shard writes its part of `each`, and for
// `merge` its pieces of `sum(x, 0)` and its part of `each` once more. Its datasets `all` and `top` are NaN,
// and only tell `merge` their axes.
namespace crunch::job {

/// The roles of the datasets that are handed over.
inline constexpr const char* value_role = "value";
inline constexpr const char* pieces_role = "pieces";
inline constexpr const char* last_block_role = "last-block";

/// The axes of a graph that run along the items.
struct ItemAxes {
  graph::AxisClasses classes;
  int items_class = 0;

  /// The batch axis of a call's grid that does. Nothing if it has none.
  [[nodiscard]] std::optional<int> of_call(const graph::Graph& graph, graph::CallId call) const;
};

/// The graph of one `shard`, with the attributes of its outputs but without its axes.
[[nodiscard]] Sharding with_totals_handed_over(const Task& task, const ItemAxes& items, ranks::Share shard);

/// The calls of the whole `graph` that give its totals. `shard` is any of its shards, and the file `handed`
/// has what they all have handed over, which is opened in `inputs`.
[[nodiscard]] graph::Graph graph_of_totals(const graph::Graph& graph, const output::Shard& shard,
                                           const std::string& handed, Inputs& inputs);

/// A text that differs between two graphs if they number their calls differently, or compute anything else.
[[nodiscard]] std::string signature_of(const graph::Graph& graph);

}  // namespace crunch::job
