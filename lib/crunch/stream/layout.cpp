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
  return result;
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
