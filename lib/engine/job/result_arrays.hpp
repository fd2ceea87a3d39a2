#pragma once

#include "engine/job/schedule.hpp"

namespace crunch::job {

/// The datasets of this run: those of each output in order.
[[nodiscard]] std::vector<h5::ResultArray> result_arrays(const Schedule& schedule, const JobOptions& options);

/// The number of datasets that hold a value of this `type`.
[[nodiscard]] inline int planes_of(Type type, const JobOptions& options) {
  return options.split && type.is_complex ? 2 : 1;
}

}  // namespace crunch::job
