#pragma once

#include "crunch/team/batch.hpp"

namespace crunch {

/// The batch whose offsets are the coordinates in a box of `K` axes.
template <int K>
[[nodiscard]] BatchAxes<K> coordinates(const Shape& extents) {
  std::array<Shape, K> strides;
  for (int axis = 0; axis < K; ++axis) strides[axis] = coordinate_strides(K, axis);
  return {extents, strides};
}

}  // namespace crunch
