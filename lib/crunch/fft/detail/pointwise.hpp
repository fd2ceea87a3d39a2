#pragma once

// Light passes over the points of Lines, and the work arrays between them.

#include "crunch/fft/detail/mapped.hpp"
#include "crunch/team/detail/elementwise.hpp"

namespace crunch::detail {

[[nodiscard]] inline Shape with_last(Shape shape, Index value) {
  shape.back() = value;
  return shape;
}

/// A complex array of `shape` without gaps, with its axes in the order that `model` has in memory.
template <class R>
[[nodiscard]] Planes<R> dense_like(Complex<R>* data, const Shape& shape, const Shape& model) {
  std::vector<std::size_t> order(shape.size());
  std::iota(order.rbegin(), order.rend(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](std::size_t a, std::size_t b) { return std::abs(model[a]) < std::abs(model[b]); });
  Strided<Complex<R>> array{data, shape, shape};
  Index stride = 1;
  for (const std::size_t axis : order) array.strides[axis] = std::exchange(stride, stride * shape[axis]);
  return planes(array);
}

/// Every point below `count` of every line, as LinePoints.
template <class R>
[[nodiscard]] BatchAxes<4> points_of(const Lines<R>& lines, Index count) {
  const Shape shape = with_last(lines.in.shape, count);
  return BatchAxes<4>(shape,
                      {with_last(lines.in.strides, 0), with_last(lines.out.strides, 0),
                       coordinate_strides(shape.size(), std::ssize(shape) - 1), Shape(shape.size(), 0)})
      .follow(lines.out.strides);
}

/// The offsets of a point's line in the input and in the output, its index, and its own offset in a third
/// array.
struct LinePoint {
  CRUNCH_INLINE LinePoint(const Offsets<4>& at)  // NOLINT(google-explicit-constructor)
      : line{at[0], at[1], 0}, index(static_cast<int>(at[2])), third(at[3]) {}

  LineOffsets line;
  int index;
  Index third;
};

}  // namespace crunch::detail
