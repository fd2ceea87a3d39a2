#pragma once

#include "crunch/job/schedule.hpp"

namespace crunch::job {

/// The datasets of this run: those of each output in order, then the scales.
[[nodiscard]] std::vector<h5::ResultArray> result_arrays(const Schedule& schedule, const JobOptions& options);

/// The number of datasets that hold a value of this `type`.
[[nodiscard]] inline int planes_of(Type type, const JobOptions& options) {
  return options.split && type.is_complex ? 2 : 1;
}

/// Fills the last of the `arrays` of `output`, which no kernel writes.
void write_scales(const Schedule& schedule, std::size_t arrays, const output::Output& output);

}  // namespace crunch::job
