#include "crunch/stream/layout.hpp"

#include <algorithm>

namespace crunch::stream {

Region Operand::part(const Region& slab) const {
  Region result = whole(shape);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (axes[axis] == uncut) continue;
    result.start[axis] = slab.start[axes[axis]];
    result.count[axis] = std::min(slab.count[axes[axis]], shape[axis]);
  }
  if (offsets) {
    result.start[0] = (*offsets)[slab.start[0]];
    result.count[0] =
        (*offsets)[std::min(slab.start[0] + slab.count[0], std::ssize(*offsets) - 1)] - result.start[0];
  }
  return result;
}

Region Operand::heaviest(Region slab) const {
  if (offsets) slab.start[0] = heaviest_items(*offsets, slab.count[0]);
  return slab;
}

bool Operand::runs_along(int grid_axis) const { return std::ranges::find(axes, grid_axis) != axes.end(); }

Region Layout::grid() const {
  Shape extents = batch;
  // A sum of nothing still has a result, so it takes one step.
  extents.push_back(std::max<Index>(reduction.extent, 1));
  return whole(extents);
}

Index items_in(const Region& slab) { return element_count({slab.count.begin(), slab.count.end() - 1}); }

}  // namespace crunch::stream
