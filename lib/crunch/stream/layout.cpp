#include "crunch/stream/layout.hpp"

#include <algorithm>
#include <utility>

namespace crunch::stream {

Region Operand::part(const Region& slab) const {
  Region result = whole(shape);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (axes[axis] == uncut) continue;
    result.start[axis] = slab.start[axes[axis]] * step(axis);
    result.count[axis] = std::min(slab.count[axes[axis]] * step(axis), shape[axis]);
  }
  if (segments && result.count[segments->axis] > 0) {
    result.count[segments->axis] =
        std::min(result.count[segments->axis] + segments->overlap, shape[segments->axis]);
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

Index Operand::step(std::size_t axis) const {
  return segments && std::cmp_equal(axis, segments->axis) ? segments->step : 1;
}

Shape Operand::overlap() const {
  Shape elements(shape.size());
  if (segments) elements[segments->axis] = segments->overlap;
  return elements;
}

Region Layout::grid() const {
  Shape extents = batch;
  // A sum of nothing still has a result, so it takes one step.
  extents.push_back(std::max<Index>(reduction.extent, 1));
  return whole(extents);
}

Region batch_of(const Region& slab) {
  return {{slab.start.begin(), slab.start.end() - 1}, {slab.count.begin(), slab.count.end() - 1}};
}

Index items_in(const Region& slab) { return batch_of(slab).size(); }

}  // namespace crunch::stream
