#pragma once

#include <optional>

#include "crunch/fft/fft.hpp"
#include "crunch/spectral/detail/segment_transform.hpp"
#include "crunch/team/views.hpp"

namespace crunch {

/// The transform of each segment, for a batch of recordings of f32, f64, c64 or c128 samples. Bins are
/// multiplied by `options.amplitude_scale()`, and those of a real signal are not doubled.
template <class T>
class Stft {
 public:
  using Bin = Complex<Real<T>>;

  explicit Stft(const SpectralOptions& options, const Machine& machine = this_machine());

  /// What `reserve` allocates, tables included. `segments` counts those of all recordings in one call.
  [[nodiscard]] Index bytes(Index segments) const;
  void reserve(const ExecutionSpace& space, Index segments);

  /// Queues the bins `out`, `[..., segments, bins]`, of the first segments of `x`, `[..., samples]`.
  void operator()(const ExecutionSpace& space, const Strided<const T>& x, const Strided<Bin>& out) const;

  /// The same, with Views for any of the arrays.
  template <class... Operands>
    requires WithViews<Operands...>
  void operator()(const ExecutionSpace& space, const Operands&... operands) const {
    (*this)(space, detail::unviewed(operands)...);
  }

  [[nodiscard]] std::string describe() const { return fft_ ? fft_->describe() : transform_->describe(); }

 private:
  SpectralOptions options_;
  /// With no trend to remove, the segments are just lines that overlap.
  std::optional<Fft<Real<T>>> fft_;
  /// Otherwise.
  SegmentTransformPointer<T> transform_;
};

}  // namespace crunch
