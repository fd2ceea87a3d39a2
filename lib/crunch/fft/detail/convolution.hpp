#pragma once

#include <functional>

#include "crunch/fft/detail/lines.hpp"
#include "crunch/team/gpu/linked.hpp"

namespace crunch::detail {

/// The points from one row of a convolution to the next. The gap keeps them apart in a CPU's caches.
constexpr Index row_pitch(Index length) { return length + 16; }

/// `RowConvolution::convolve` in one kernel of a GPU.
template <class R>
using FusedConvolution = std::function<void(const ExecutionSpace& space, Complex<R>* rows, Index items,
                                            const Complex<R>* filters)>;

/// Empty if no kernel takes rows of this length.
template <class R>
CRUNCH_GPU_CODE FusedConvolution<R> make_fused_convolution(const ExecutionSpace& space, Index length,
                                                           int item_rows, const Machine& machine);

/// Circular convolutions of rows in work space. Each item has the same number of rows, and each of those its
/// own filter.
template <class R>
class RowConvolution {
 public:
  RowConvolution(const ExecutionSpace& space, const FftPlan& row_plan, int rows, const Machine& machine);

  /// These take `items * rows` rows at `row_pitch`, and after them the plan's work space for `items` lines.
  void transform(const ExecutionSpace& space, Complex<R>* rows, Index items) const;
  /// Replaces row r by `fft(conj(fft(row) * filter))`, which is its convolution, conjugated and unscaled. The
  /// filters are one transformed item.
  void convolve(const ExecutionSpace& space, Complex<R>* rows, Index items, const Complex<R>* filters) const;

 private:
  Index length_;
  int rows_;
  bool needs_work_;
  LineTransformPointer<R> row_transform_;
  FusedConvolution<R> fused_;
};

}  // namespace crunch::detail
