#pragma once

#include "engine/job/job.hpp"
#include "files/publishing/merge.hpp"

namespace crunch::job {

/// Makes a Task's graph again, from its `program` and its `recipe`.
using Recompile =
    std::function<graph::Graph(const std::string& program, const std::vector<std::string>& recipe)>;

/// Joins shards into the output of `options`, and computes the totals that they have left to it (totals.hpp).
/// It needs none of their inputs.
[[nodiscard]] output::Report merge(const output::MergeRequest& request, const JobOptions& options,
                                   const Recompile& recompile, const ranks::World& world);

}  // namespace crunch::job
