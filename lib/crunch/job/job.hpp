#pragma once

#include <functional>

#include "crunch/graph/graph.hpp"
#include "crunch/job/options.hpp"
#include "crunch/output/report.hpp"
#include "crunch/ranks/world.hpp"

namespace crunch::job {

/// What a front end makes of the user's words, once it has opened the inputs.
struct Task {
  graph::Graph graph;
  /// All that changes a value, beside the inputs.
  std::string settings;
  std::vector<std::string> warnings{};
};

using MakeTask = std::function<Task(Inputs&)>;

/// Runs a graph from its inputs to its published results. Every rank of `world` calls it, and the leader's
/// report is the job's.
[[nodiscard]] output::Report run_job(const JobOptions& options, const MakeTask& make,
                                     const ranks::World& world);

}  // namespace crunch::job
