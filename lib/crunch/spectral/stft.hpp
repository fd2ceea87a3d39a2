#pragma once

#include "crunch/spectral/segment_transform.hpp"

namespace crunch {

/// The transform of each segment, for a batch of recordings of f32, f64, c64 or c128 samples. Bins are
/// multiplied by `options.amplitude_scale()`, and those of a real signal are not doubled.
template <class T>
class Stft {
 public:
  using Bin = Complex<Real<T>>;

  explicit Stft(const SpectralOptions& options, const Machine& machine = this_machine());

  /// What `reserve` allocates, tables included. `segments` counts those of all recordings in one call.
  [[nodiscard]] Index bytes(Index segments) const { return transform_->bytes(segments); }
  void reserve(const ExecutionSpace& space, Index segments) { transform_->reserve(space, segments); }

  /// Queues the bins `out`, `[..., segments, bins]`, of the first segments of `x`, `[..., samples]`.
  void operator()(const ExecutionSpace& space, const Strided<const T>& x, const Strided<Bin>& out) const;

  [[nodiscard]] std::string describe() const { return transform_->describe(); }

 private:
  Index step_;
  SegmentTransformPointer<T> transform_;
};

}  // namespace crunch
