#pragma once

#include "engine/job/schedule.hpp"

namespace crunch::job {

/// Throws the InputError with which a run would refuse `options.memory`, and starts no GPU. A GPU's kernels
/// can't be planned without it, so there their work space is left out.
void require_fit(const Schedule& schedule, const Inputs& inputs, const JobOptions& options);

}  // namespace crunch::job
