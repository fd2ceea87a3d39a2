#include "crunch/spectral/detail/methods.hpp"

namespace crunch {

template <class T>
SegmentTransformPointer<T> plan_segments(const SpectralOptions& options, Index chain_length,
                                         const Machine& machine) {
  if (detail::may_fuse(options, machine)) {
    if (auto transform = detail::linked(detail::segments_in_registers<T>)(options, machine)) return transform;
    if (auto transform = detail::linked(detail::segments_in_scratch<T>)(options, machine)) return transform;
    if (auto transform = detail::linked(detail::segments_by_chirp<T>)(options, machine)) return transform;
  }
  return detail::segments_in_memory<T>(options, chain_length, machine);
}

template SegmentTransformPointer<f32> plan_segments(const SpectralOptions&, Index, const Machine&);
template SegmentTransformPointer<f64> plan_segments(const SpectralOptions&, Index, const Machine&);
template SegmentTransformPointer<c64> plan_segments(const SpectralOptions&, Index, const Machine&);
template SegmentTransformPointer<c128> plan_segments(const SpectralOptions&, Index, const Machine&);

}  // namespace crunch
