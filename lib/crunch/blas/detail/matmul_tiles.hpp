#pragma once

#include "crunch/blas/detail/matmul_block_plan.hpp"
#include "crunch/blas/detail/matmul_plan.hpp"
#include "crunch/core/strided.hpp"
#include "crunch/team/detail/batch.hpp"
#include "crunch/team/gpu/linked.hpp"

namespace crunch::detail::matmul {

/// The offsets of a tile: in the three arrays, and of its corner in the product.
enum Operand { left, right, result, first_row, first_column, operand_count };

/// Every item, and then its tiles of this `size`.
template <class T>
[[nodiscard]] BatchAxes<operand_count> tile_axes(const Point<2>& size, const Strided<const T>& a,
                                                 const Strided<const T>& b, const Strided<T>& out) {
  const Shape none(out.shape.size(), 0);
  Shape shape = out.shape;
  std::array<Shape, operand_count> strides{a.strides, b.strides, out.strides, none, none};
  const auto cut = [&](std::size_t axis, Index extent, Operand unmoved, Operand corner) {
    shape[axis] = ceil_div(shape[axis], extent);
    strides[unmoved][axis] = 0;
    strides[corner][axis] = 1;
    for (Shape& operand : strides) operand[axis] *= extent;
  };
  cut(shape.size() - 2, size[0], right, first_row);
  cut(shape.size() - 1, size[1], left, first_column);
  return {shape, strides};
}

template <class T>
CRUNCH_GPU_CODE void launch_in_blocks(const ExecutionSpace& space, const BlockPlan& plan,
                                      const MatmulOptions& options, const Strided<const T>& a,
                                      const Strided<const T>& b, const Strided<T>& out, LaneOrder lane_order);

template <class T>
CRUNCH_GPU_CODE void launch_in_crews(const ExecutionSpace& space, const MatmulPlan& plan,
                                     const Strided<const T>& a, const Strided<const T>& b,
                                     const Strided<T>& out, const Machine& machine);

/// Only in a build for a CPU.
template <class T>
void launch_on_cpu(const ExecutionSpace& space, const MatmulOptions& options, const Strided<const T>& a,
                   const Strided<const T>& b, const Strided<T>& out);

/// Likewise, for large matrices. The rows of `out` are contiguous.
template <class T>
void launch_in_panels(const ExecutionSpace& space, const MatmulOptions& options, const Strided<const T>& a,
                      const Strided<const T>& b, const Strided<T>& out, bool is_symmetric);

}  // namespace crunch::detail::matmul
