#pragma once

#include "crunch/fft/lines.hpp"

namespace crunch::detail {

/// The transforms along the last two axes in one kernel, for small planes. It gives the bits of the two
/// separate passes, but its rows are still in the cache, or in scratch, when it comes back for the columns.
template <class R>
class PlaneTransform {
 public:
  PlaneTransform() = default;
  PlaneTransform(const PlaneTransform&) = delete;
  PlaneTransform& operator=(const PlaneTransform&) = delete;
  virtual ~PlaneTransform() = default;

  /// `rows` is the pass along the last axis, and `columns` the one after it; the array between them may be
  /// left untouched. Returns false, and does nothing, if there is no kernel for their layout.
  [[nodiscard]] virtual bool run(const ExecutionSpace& space, const Lines<R>& rows,
                                 const Lines<R>& columns) const = 0;
};

/// Null if there is no kernel for these lengths.
template <class R>
[[nodiscard]] std::unique_ptr<const PlaneTransform<R>> make_plane_transform(const ExecutionSpace& space,
                                                                            Index height, Index width,
                                                                            const Machine& machine);

}  // namespace crunch::detail
