#pragma once

#include "engine/ops/operands.hpp"

// Nodes that only move elements, or make them.
namespace crunch::ops {

/// An array whose element at the place i is that of another at `origin + i[0] steps[0] + i[1] steps[1] +
/// ...`. Slices, transposes, broadcasts, diagonals and sliding windows are all of this form, and so is any
/// chain of them.
struct View {
  Shape shape;
  Shape origin;
  std::vector<Shape> steps;

  [[nodiscard]] static View of_all(const Shape& shape);

  /// The names and coordinates that it takes from those of the other array.
  [[nodiscard]] Axes axes_from(const Axes& base) const;

  bool operator==(const View&) const = default;
};

/// `view` is not empty.
[[nodiscard]] NodePointer make_view(const Value& value, const View& view);

/// `value` is not empty.
[[nodiscard]] NodePointer make_reshape(const Value& value, const Shape& shape);

/// The values agree in their type, and in all extents but that of `axis`.
[[nodiscard]] NodePointer make_concatenation(const std::vector<Value>& values, int axis);

/// Each shift is less than its extent, and not negative. The axes with a shift are needed whole.
[[nodiscard]] NodePointer make_roll(const Value& value, const Shape& shifts);

/// 0, 1, 2 and so on, in int64.
[[nodiscard]] NodePointer make_ramp(Index length);

/// `values` holds every element, or one for them all.
[[nodiscard]] NodePointer make_constant(const Shape& shape, Type type, graph::Values values);

}  // namespace crunch::ops
