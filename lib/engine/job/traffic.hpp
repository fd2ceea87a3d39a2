#pragma once

#include "engine/job/schedule.hpp"

// The bytes that the passes of a job move from its inputs and to its outputs.
namespace crunch::job {

/// The stored bytes of one operand of a pass. Zero unless it is an input.
[[nodiscard]] Index bytes_of_read(const Schedule& schedule, std::size_t pass, std::size_t operand,
                                  const Inputs& inputs);

/// The stored bytes of the inputs that one pass of this run needs.
[[nodiscard]] Index input_bytes(const Schedule& schedule, std::size_t pass, const Inputs& inputs);

/// The bytes of the outputs that a region of one pass yields.
[[nodiscard]] Index output_bytes(const Schedule& schedule, std::size_t pass, const Region& region);

}  // namespace crunch::job
