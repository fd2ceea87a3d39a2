#pragma once

#include "engine/job/schedule.hpp"

namespace crunch::job {

/// What one shard computes. It follows from the graph and the inputs' chunks alone, so that shards fit
/// together whatever memory each of them had.
struct Sharding {
  /// `sharding_of` gives it with its chains fused.
  graph::Graph graph;
  /// For `graph::Cutting`.
  std::map<graph::CallId, int> axes{};
  /// For each output: the attributes of its dataset beyond the usual. It may be empty.
  std::vector<h5::Attributes> attributes{};
};

/// Shards cut an axis that all results have. If there is none, they cut the items of the largest input, and
/// leave the results that combine those items to `merge` (totals.hpp), or cut each along an axis of its own.
[[nodiscard]] Sharding sharding_of(const Task& task, const Inputs& inputs, const JobOptions& options);

}  // namespace crunch::job
