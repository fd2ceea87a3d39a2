#pragma once

#include "crunch/filter/plan.hpp"
#include "crunch/scan/lines.hpp"
#include "crunch/team/space.hpp"

namespace crunch {

/// The zeros with which SciPy's `upfirdn` and `resample_poly` lengthen the taps. They add nothing to an
/// output, unless they meet a sample that is not finite.
struct ZeroTaps {
  Index before = 0;
  Index after = 0;
};

/// The arrays of a call of a Filter, which are dense here. `x` also holds the samples that the zeros meet.
struct FilteredLines {
  Type type;
  LineLayout lines;
  Stretch x;
  Stretch y;
};

/// Queues the step that makes those outputs NaN.
void apply_zero_taps(const ExecutionSpace& space, const FilterOptions& options, ZeroTaps zeros,
                     const FilteredLines& arrays);

}  // namespace crunch
