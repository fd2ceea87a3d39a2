#pragma once

#include "crunch/blas/micro_kernels.hpp"
#include "crunch/core/constant.hpp"
#include "crunch/team/pack.hpp"
#include "crunch/team/prefetch.hpp"

namespace crunch::detail {

/// The CPU's micro-kernel: a pack of columns, times each of as many rows.
template <class R>
struct PackMicro {
  static constexpr int lanes = 1;
  static constexpr int cell_side = Pack<R>::width;
  static constexpr int cells = 1;
  static constexpr int registers = 128;
  using Sums = R[cells][cell_side][cell_side];

  static Point<2> cell_place(const BlockPlace& block, int /*lane*/, int /*cell*/) { return {block.row, block.column}; }

  static void add(const BlockWork<R>& work, const BlockPlace& block, int /*lane*/, Sums& sums) {
    constexpr int step = std::min(4, cell_side);
    const int rows = std::clamp(block.widths[0] - block.row * cell_side, 1, cell_side);
    with_constant<1, cell_side / step + 1>(ceil_div(rows, step), [&]<int Steps>(Constant<Steps>) CRUNCH_INLINED {
      // Each chunk starts from zero, which keeps the rounding error of a long block down.
      Pack<R> chunk[Steps * step] = {};
      const R* left = work.left + block.row * cell_side;
      const R* right = work.right + block.column * cell_side;
      for (int k = 0; k < work.rows; ++k, left += work.pitch, right += work.pitch) {
        const Pack<R> columns = Pack<R>::load(right);
        CRUNCH_UNROLL
        for (int i = 0; i < Steps * step; ++i) chunk[i] = mul_add(Pack<R>(left[i]), columns, chunk[i]);
      }
      CRUNCH_UNROLL
      for (int i = 0; i < Steps * step; ++i) (Pack<R>::load(sums[0][i]) + chunk[i]).store(sums[0][i]);
    });
  }

  /// Takes the place of `prefetch`: one lane copies whole packs, and fills the last with zeros.
  template <class T>
  static void fetch(Point<2> size, const StridedView<const T, 2>& from, const ScratchMatrix<T>& to) {
    if (from.layout.strides[1] != 1) return prefetch(Worker{}, size, from, to);
    const int reals = size[1] * (is_complex<T> ? 2 : 1);
    for (int k = 0; k < size[0]; ++k) {
      const R* const source = reinterpret_cast<const R*>(from.data + from.layout({k, 0}));
      R* const target = reinterpret_cast<R*>(to.data + to.layout({k, 0}));
      for (int i = 0; i < reals; i += cell_side) {
        Pack<R>::load(source + i, std::min(cell_side, reals - i)).store(target + i);
      }
    }
  }
};

}  // namespace crunch::detail
