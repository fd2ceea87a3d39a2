#pragma once

#include "crunch/blas/detail/sum_tree.hpp"
#include "crunch/spectral/detail/channel_rows.hpp"
#include "crunch/spectral/detail/segment_transform.hpp"
#include "crunch/team/views.hpp"

namespace crunch {

/// `scipy.signal.welch` for a batch of recordings of f32, f64, c64 or c128 samples, at any strides.
template <class T>
class Psd {
 public:
  explicit Psd(const SpectralOptions& options, const Machine& machine = this_machine());

  /// What `reserve` allocates, tables included.
  [[nodiscard]] Index bytes(Index items, Index segments_per_step) const;
  void reserve(const ExecutionSpace& space, Index items, Index segments_per_step);

  /// Queues the sums over the whole segments in `x`, `[..., samples]`, which begins where `first_segment`
  /// does. Steps come in order, each from a multiple of `psd_block_segments`. The step with the last segment
  /// writes `out`, `[..., bins]`.
  void operator()(const ExecutionSpace& space, const Strided<const T>& x, Index first_segment,
                  const Strided<Real<T>>& out) const;

  /// The same, with Views for any of the arrays.
  template <class... Operands>
    requires WithViews<Operands...>
  void operator()(const ExecutionSpace& space, const Operands&... operands) const {
    (*this)(space, detail::unviewed(operands)...);
  }

  /// The device memory that holds the running sums between two steps.
  [[nodiscard]] std::span<std::byte> carry(Index items) const { return tree_.carry(items); }

  /// For processes that share the sum.
  [[nodiscard]] SumTree& tree() { return tree_; }

  [[nodiscard]] std::string describe() const { return transform_->describe(); }

 private:
  SpectralOptions options_;
  Index block_;
  SegmentTransformPointer<T> transform_;
  ChannelRows<T> rows_;
  SumTree tree_;
};

}  // namespace crunch
