#pragma once

#include "engine/job/partial.hpp"
#include "engine/job/step_capture.hpp"

namespace crunch::job {

struct Verdict {
  /// The relative error of the worst item, and the most that any was allowed.
  double error = 0;
  double tolerance = 0;
  Index items = 0;
  Index values = 0;

  Verdict& operator+=(const Verdict& other);
};

/// Where the values of a job can be read once its passes have run.
struct Evidence {
  const Inputs& inputs;
  const sys::File& partial;
  const PartialMap& map;
  const StepCapture& capture;
  /// For the chunks of an input's item that memory can't hold.
  std::string spill_path;
};

/// Recomputes each sampled item of each step from its own operands, and throws a Failure if one is wrong.
/// Inputs are read and unpacked again on the host, and results are read back from the partial file, so the
/// check covers the whole path of the data. An item that has failed has no values to check.
[[nodiscard]] Verdict verify(const Schedule& schedule, const Evidence& evidence, sys::ThreadPool& pool);

}  // namespace crunch::job
