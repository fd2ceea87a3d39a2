#pragma once

#include "crunch/spectral/detail/segment_transform.hpp"
#include "crunch/team/views.hpp"

namespace crunch {

/// The power spectrum of each segment, for a batch of recordings of f32, f64, c64 or c128 samples.
template <class T>
class Spectrogram {
 public:
  explicit Spectrogram(const SpectralOptions& options, const Machine& machine = this_machine());

  /// What `reserve` allocates, tables included. `segments` counts those of all recordings in one call.
  [[nodiscard]] Index bytes(Index segments) const { return transform_->bytes(segments); }
  void reserve(const ExecutionSpace& space, Index segments) { transform_->reserve(space, segments); }

  /// Queues the spectra `out`, `[..., segments, bins]`, of the first segments of `x`, `[..., samples]`.
  void operator()(const ExecutionSpace& space, const Strided<const T>& x, const Strided<Real<T>>& out) const;

  /// The same, with Views for any of the arrays.
  template <class... Operands>
    requires WithViews<Operands...>
  void operator()(const ExecutionSpace& space, const Operands&... operands) const {
    (*this)(space, detail::unviewed(operands)...);
  }

  [[nodiscard]] std::string describe() const { return transform_->describe(); }

 private:
  SpectralOptions options_;
  SegmentTransformPointer<T> transform_;
};

}  // namespace crunch
