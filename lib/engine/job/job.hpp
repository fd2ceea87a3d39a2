#pragma once

#include <functional>

#include "engine/job/schedule.hpp"
#include "engine/ranks/world.hpp"
#include "files/publishing/report.hpp"

namespace crunch::job {

using MakeTask = std::function<Task(Inputs&)>;

/// Runs a graph from its inputs to its published results. Every rank of `world` calls it, and the leader's
/// report is the job's.
[[nodiscard]] output::Report run_job(const JobOptions& options, const MakeTask& make,
                                     const ranks::World& world);

}  // namespace crunch::job
