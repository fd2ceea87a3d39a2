#pragma once

// The hits of a mask are its true elements. The mask is cut into segments, whose hits are counted first. From
// the sums of those counts each team knows the rank of its segment's first hit, so no team waits for another.

#include <cstdint>

#include "crunch/indexing/fault.hpp"
#include "crunch/team/machine.hpp"
#include "crunch/team/space.hpp"

namespace crunch {

inline constexpr Index max_segment_length = 8192;

/// A flat array is a series of lines, and each line is cut into segments. Only its last one may be shorter.
struct Segments {
  Index line = 1;
  Index length = max_segment_length;

  [[nodiscard]] CRUNCH_INLINE Index per_line() const { return ceil_div(line, length); }

  /// The place of a segment's first element, which is also where the segment before it ends.
  [[nodiscard]] CRUNCH_INLINE Index start_of(Index segment) const {
    const Index lines = segment / per_line();
    return lines * line + (segment - lines * per_line()) * length;
  }
};

/// The `count` segments of a mask from the `first` on.
struct MaskPart {
  /// Bytes of 0 or 1. The first has the place `origin` in the whole mask.
  const std::uint8_t* truths;
  Segments segments;
  Index count;
  Index first = 0;
  Index origin = 0;
};

/// Queues the counting of the hits in each segment.
void count_hits(const ExecutionSpace& space, const MaskPart& mask, Index* counts,
                const Machine& machine = this_machine());

/// A part of a mask that has been counted. In the routines below, the arrays with an element for each truth
/// begin where the `truths` do, and those with one for each hit begin at the part's first hit.
struct CountedMask {
  MaskPart mask;
  /// The hits before each segment, and before the end of the last.
  const Index* ranks;
  /// A segment with another number of hits than the ranks say is noted here, and left out.
  Fault* fault;
};

/// Queues `out = numpy.flatnonzero(mask)`.
void list_hits(const ExecutionSpace& space, const CountedMask& mask, Index* out,
               const Machine& machine = this_machine());

/// Queues `out = source[mask]`.
void select_hits(const ExecutionSpace& space, const CountedMask& mask, Index element_bytes,
                 const void* source, void* out, const Machine& machine = this_machine());

/// Queues `out[mask] = values` and `out[~mask] = others[~mask]`. Here `out` begins at the first segment.
void place_hits(const ExecutionSpace& space, const CountedMask& mask, Index element_bytes, const void* values,
                const void* others, void* out, const Machine& machine = this_machine());

}  // namespace crunch
