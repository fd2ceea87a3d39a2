#pragma once

#include <cstddef>

#include "crunch/indexing/gather.hpp"
#include "crunch/team/gpu/linked.hpp"

namespace crunch::detail {

/// A gather as the copying of `outer` by `places` rows of bytes. All strides count bytes, but those of the
/// indices.
struct GatheredRows {
  const std::byte* source;
  const Index* indices;
  std::byte* out;
  Fault* fault;
  Index outer;
  Index places;
  Index row_bytes;
  Index source_outer_stride;
  Index source_place_stride;
  /// Zero, unless each element of a row has an index of its own: then the bytes of an element.
  Index indexed_bytes;
  /// `length` and `first` are as in Gather. A window may begin at `starts` places of the source.
  Index length;
  Index first;
  Index starts;

  /// The place in `source` that an index names. It is negative if there is none.
  [[nodiscard]] CRUNCH_INLINE Index place_of(Index index) const {
    const auto place = static_cast<std::uint64_t>(index + (index < 0 ? length : 0)) - first;
    return place < static_cast<std::uint64_t>(starts) ? static_cast<Index>(place) : -1;
  }
};

void gather_on_cpu(const ExecutionSpace& space, const GatheredRows& rows);
CRUNCH_GPU_CODE void gather_on_gpu(const ExecutionSpace& space, const Machine& machine,
                                   const GatheredRows& rows);

}  // namespace crunch::detail
