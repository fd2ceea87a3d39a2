#pragma once

#include "crunch/scan/recursive_plan.hpp"
#include "engine/references/sample.hpp"

namespace crunch::reference {

/// A part of one line, which holds the `memory` before the time `first_output`.
struct RecursiveSample {
  RecursiveOptions options;
  Values samples;
  Index first_sample = 0;
  /// Empty if none is given.
  Values initial{};
  Index first_output = 0;
  Index memory = 0;
  bool is_final_state = false;
};

/// Runs SciPy's loop in long double. How much a filter amplifies roundings is found by running it in double
/// too.
[[nodiscard]] Deviation check_recursive_filter(const RecursiveSample& sample, const Values& found);

}  // namespace crunch::reference
