#pragma once

#include "crunch/filter/plan.hpp"
#include "engine/references/sample.hpp"

namespace crunch::reference {

/// One output of a filter, and what it was computed from.
struct FilterSum {
  FilterOptions options;
  /// The taps are taken to have so many zeros before and after them.
  Index zeros_before;
  Index zeros_after;
  Values taps;
  /// Those that its block reads.
  Values samples;
  Index first_sample;
  Index output;
  bool is_by_transform;
  bool is_double;
};

/// Sums the definition. The error is relative to the sum of the terms' magnitudes or, where a transform mixed
/// a whole block, to what a typical sample of that block would give. That counts for at most
/// `loudness_range` times the peak that the output's taps meet.
[[nodiscard]] Deviation check_filter(const FilterSum& sum, c128 actual);

}  // namespace crunch::reference
