#pragma once

#include "engine/job/schedule.hpp"

namespace crunch::job {

/// Throws the InputError with which a run would refuse `options.memory`. It starts the device, for which the
/// kernels are planned.
void require_fit(const Schedule& schedule, const Inputs& inputs, const JobOptions& options);

}  // namespace crunch::job
