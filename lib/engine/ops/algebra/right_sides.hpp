#pragma once

#include "engine/ops/operands.hpp"

// What `solve` and `lstsq` share in reading B.
namespace crunch::ops {

/// Unless it is `said` whether B holds vectors, it does if it has fewer axes than A, unless only matrices
/// fit. Throws InputError if both do.
[[nodiscard]] Items right_hand_sides(const Items& a, const Value& value, std::optional<bool> said,
                                     bool column_major, Messages& messages);

/// A vector is a matrix of one column.
template <class T>
[[nodiscard]] Strided<T> as_matrices(Strided<T> array, const Items& items) {
  if (items.axes.size() == 1) {
    array.shape.push_back(1);
    array.strides.push_back(1);
  }
  return array;
}

/// The distinct A of a slab. Several systems may have one.
[[nodiscard]] inline Index matrices_in(const graph::Binding& a, const Region& slab) {
  const Shape part = a.part(slab).count;
  return element_count({part.begin(), part.end() - 2});
}

}  // namespace crunch::ops
