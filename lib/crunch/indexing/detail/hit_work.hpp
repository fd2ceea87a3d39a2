#pragma once

#include "crunch/indexing/hits.hpp"
#include "crunch/team/gpu/linked.hpp"

namespace crunch::detail {

/// One of the routines of hits.hpp, with its arrays.
struct HitWork {
  enum class Kind { count, list, select, place };

  Kind kind;
  CountedMask counted;
  void* out;
  Index element_bytes = sizeof(Index);
  /// `source` has an element for each truth, and `values` one for each hit.
  const void* source = nullptr;
  const void* values = nullptr;
  /// For `place_hits`: the truths before the first segment, for which `out` has no elements.
  Index skipped = 0;
};

/// Where a team's segment lies in the arrays of a part.
struct OwnSegment {
  Index start;
  int length;

  CRUNCH_INLINE OwnSegment(const MaskPart& mask, Index number) {
    const Segments& segments = mask.segments;
    const Index lines = (mask.first + number) / segments.per_line();
    const Index in_line = (mask.first + number - lines * segments.per_line()) * segments.length;
    start = lines * segments.line + in_line - mask.origin;
    length = static_cast<int>(std::min(segments.length, segments.line - in_line));
  }
};

void work_on_hits_on_cpu(const ExecutionSpace& space, const HitWork& work);
CRUNCH_GPU_CODE void work_on_hits_on_gpu(const ExecutionSpace& space, const Machine& machine,
                                         const HitWork& work);

}  // namespace crunch::detail
