#pragma once

// In SciPy, a NaN or an infinity stays in a recursive filter's state for ever. A RecursiveFilter forgets it
// after its memory. This step follows one, to spread what is known to be there, and to notice any other.

#include "crunch/indexing/fault.hpp"
#include "crunch/scan/lines.hpp"
#include "crunch/team/space.hpp"

namespace crunch {

/// What a search has found: for each line, the first place of a value that is not finite. The places count
/// the values of the `initial` state, then the `head` first samples, and then `tail` more from `tail_start`
/// on. The place after those means that all were finite.
struct FirstNotFinite {
  const Index* places = nullptr;
  Index initial = 0;
  Index head = 0;
  Index tail_start = 0;
  Index tail = 0;
};

/// For a filter that runs forwards. Its arrays are those of `RecursiveFilter::operator()`.
struct NanSpread {
  Type type;
  LineLayout lines;
  Stretch x;
  Stretch y;
  Index edge;
  Index segment;
  /// Whether a NaN spoils the earlier outputs too, as it does if a backward filter follows.
  bool spoils_whole_line;
  /// Its `places` are null if nothing was searched.
  FirstNotFinite found{};
  /// Unless it is null, it notes where the filter may forget a NaN that was not found.
  Fault* fault = nullptr;
};

/// Queues the step. It looks at one output of each segment, and at more only in lines that are spoilt.
void spread_nans(const ExecutionSpace& space, const NanSpread& spread);

/// Queues a look at `count` real `values`, and notes in `fault` if any is not finite.
void note_not_finite(const ExecutionSpace& space, Type type, const void* values, Index count, Fault* fault);

}  // namespace crunch
