#pragma once

#include "crunch/blas/gram.hpp"
#include "crunch/spectral/detail/channel_rows.hpp"
#include "crunch/spectral/detail/segment_transform.hpp"
#include "crunch/team/views.hpp"

namespace crunch {

/// `out(f, i, j) = scipy.signal.csd(x_i, x_j)[f]` for a batch of arrays of channels, of f32, f64, c64 or c128
/// samples at any strides. The result is exactly Hermitian.
template <class T>
class Csd {
 public:
  using Bin = Complex<Real<T>>;

  Csd(const SpectralOptions& options, Index channels, const Machine& machine = this_machine());

  /// What `reserve` allocates, tables included.
  [[nodiscard]] Index bytes(Index items, Index segments_per_step) const;
  void reserve(const ExecutionSpace& space, Index items, Index segments_per_step);

  /// Queues the sums over the whole segments in `x`, `[..., channels, samples]`, which begins where
  /// `first_segment` does. Steps come in order, each from a multiple of `csd_block_segments`. The step with
  /// the last segment writes `out`, `[..., bins, channels, channels]`.
  void operator()(const ExecutionSpace& space, const Strided<const T>& x, Index first_segment,
                  const Strided<Bin>& out) const;

  /// The same, with Views for any of the arrays.
  template <class... Operands>
    requires WithViews<Operands...>
  void operator()(const ExecutionSpace& space, const Operands&... operands) const {
    (*this)(space, detail::unviewed(operands)...);
  }

  /// The device memory that holds the running sums between two steps.
  [[nodiscard]] std::span<std::byte> carry(Index items) const { return gram_.carry(items * bins_); }

  /// For processes that share the sum.
  [[nodiscard]] SumTree& tree() { return gram_.tree(); }

  [[nodiscard]] std::string describe() const { return transform_->describe() + "; " + gram_.describe(); }

 private:
  /// The segments whose spectra wait in memory at once.
  [[nodiscard]] Index run_of(Index items, Index segments_per_step) const;

  /// The spectra that so many segments yield, in each channel.
  [[nodiscard]] Index spectra_of(Index segments) const {
    return round_up(segments, traits_.segments_per_line);
  }

  /// The bins from one spectrum to the next, which begins a sector.
  [[nodiscard]] Index pitch() const { return round_up(bins_, sector_bytes / sizeof(Bin)); }

  /// Queues the transforms of all segments in `x`, and returns their `[..., bins, segments, channels]`.
  [[nodiscard]] Strided<const Bin> transform(const ExecutionSpace& space, const Strided<const T>& x) const;

  SpectralOptions options_;
  Index channels_;
  Index bins_;
  Index block_;
  Index spectra_bytes_;
  SegmentTransformPointer<T> transform_;
  SegmentTraits traits_;
  ChannelRows<T> rows_;
  Gram<Bin> gram_;
  Index run_ = 0;
  Buffer<Bin> spectra_;
};

}  // namespace crunch
