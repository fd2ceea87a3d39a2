#pragma once

#include "crunch/fft/lines.hpp"

namespace crunch::detail {

/// The points from one row of a convolution to the next. The gap keeps them apart in a CPU's caches.
constexpr Index row_pitch(Index length) { return length + 16; }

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
  Machine machine_;
  Index length_;
  int rows_;
  bool needs_work_;
  LineTransformPointer<R> row_transform_;
  /// Of the two transforms, if one kernel does the whole convolution.
  Buffer<Complex<R>> forward_twiddles_;
  Buffer<Complex<R>> backward_twiddles_;
};

}  // namespace crunch::detail
