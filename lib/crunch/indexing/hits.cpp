#include "crunch/indexing/hits.hpp"

#include <stdexcept>

#include "crunch/indexing/detail/hit_work.hpp"

namespace crunch {
namespace {

using HitKind = detail::HitWork::Kind;

void work_on_hits(const ExecutionSpace& space, const Machine& machine, const detail::HitWork& work) {
  const MaskPart& mask = work.counted.mask;
  if (mask.count == 0) return;
  if (mask.segments.length < 1 || mask.segments.length > max_segment_length || mask.segments.line < 1)
    throw std::invalid_argument("a segment of a mask has from 1 to 8192 elements");
  if constexpr (!on_gpu) {
    if (machine.is_cpu) return detail::work_on_hits_on_cpu(space, work);
  }
  detail::linked(detail::work_on_hits_on_gpu)(space, machine, work);
}

}  // namespace

void count_hits(const ExecutionSpace& space, const MaskPart& mask, Index* counts, const Machine& machine) {
  work_on_hits(space, machine, {HitKind::count, {mask, nullptr, nullptr}, counts});
}

void list_hits(const ExecutionSpace& space, const CountedMask& mask, Index* out, const Machine& machine) {
  work_on_hits(space, machine, {HitKind::list, mask, out});
}

void select_hits(const ExecutionSpace& space, const CountedMask& mask, Index element_bytes,
                 const void* source, void* out, const Machine& machine) {
  work_on_hits(space, machine, {HitKind::select, mask, out, element_bytes, source});
}

void place_hits(const ExecutionSpace& space, const CountedMask& mask, Index element_bytes, const void* values,
                const void* others, void* out, const Machine& machine) {
  const Index skipped = detail::OwnSegment(mask.mask, 0).start;
  work_on_hits(space, machine, {HitKind::place, mask, out, element_bytes, others, values, skipped});
}

}  // namespace crunch
