#pragma once

#include <functional>

#include "engine/job/schedule.hpp"
#include "engine/ranks/world.hpp"
#include "files/publishing/report.hpp"

namespace crunch::job {

/// Ends the job of a Python script, since NumPy raises for such a matrix. Other jobs publish it as NaN.
class NotFactored : public InputError {
 public:
  /// `calls` is a text such as "3 in inv on line 7".
  explicit NotFactored(const std::string& calls)
      : InputError("matrices could not be factored (" + calls +
                   "), so nothing was published; they are singular or so nearly that no digit would be "
                   "right, not positive where they must be, or not finite") {}
};

using MakeTask = std::function<Task(Inputs&)>;

/// Runs a graph from its inputs to its published results. Every rank of `world` calls it, and the leader's
/// report is the job's.
[[nodiscard]] output::Report run_job(const JobOptions& options, const MakeTask& make,
                                     const ranks::World& world);

}  // namespace crunch::job
