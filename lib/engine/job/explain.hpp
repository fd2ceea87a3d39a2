#pragma once

#include "engine/job/schedule.hpp"

namespace crunch::job {

/// The passes of a job, with the bytes that each reads and writes and the memory that it needs, in lines of
/// text.
[[nodiscard]] std::string explain(const Schedule& schedule, const Inputs& inputs);

}  // namespace crunch::job
