#include "base/layout/region.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace crunch {

Region whole(const Shape& shape) { return {Shape(shape.size(), 0), shape}; }

Hyperslab select(const Region& region) { return {region.start, region.count, Shape(region.count.size(), 1)}; }

Region Region::part(const Region& inner) const { return {select(*this).part(inner).start, inner.count}; }

Region Region::within(const Region& outer) const {
  Region result = *this;
  for (std::size_t axis = 0; axis < start.size(); ++axis) result.start[axis] -= outer.start[axis];
  return result;
}

Hyperslab Hyperslab::part(const Region& region) const {
  Hyperslab result{start, region.count, step};
  for (std::size_t axis = 0; axis < start.size(); ++axis) {
    result.start[axis] += region.start[axis] * step[axis];
  }
  return result;
}

Partition::Partition(Region region, Shape tile)
    : region_(std::move(region)), tile_(std::move(tile)), grid_(tile_.size()) {
  for (std::size_t axis = 0; axis < tile_.size(); ++axis) {
    grid_[axis] = ceil_div(region_.count[axis], tile_[axis]);
  }
}

Region Partition::operator[](Index number) const {
  Region result{unravel(number, grid_), tile_};
  for (std::size_t axis = 0; axis < tile_.size(); ++axis) {
    const Index skipped = result.start[axis] * tile_[axis];
    result.start[axis] = region_.start[axis] + skipped;
    result.count[axis] = std::min(tile_[axis], region_.count[axis] - skipped);
  }
  return result;
}

std::vector<Region> Partition::from(Index number) const {
  if (number >= size()) return {};
  if (number == 0) return {region_};
  std::vector<Region> regions;
  Region rest = (*this)[number];
  bool begun = false;
  for (auto axis = std::ssize(tile_) - 1; axis >= 0; --axis) {
    if (begun || rest.start[axis] != region_.start[axis]) {
      if (begun) rest.start[axis] += rest.count[axis];
      rest.count[axis] = region_.start[axis] + region_.count[axis] - rest.start[axis];
      if (rest.count[axis] > 0) regions.push_back(rest);
      begun = true;
    }
    rest.start[axis] = region_.start[axis];
    rest.count[axis] = region_.count[axis];
  }
  return regions;
}

Shape run_tile(const Shape& shape, Index elements) {
  Shape tile(shape.size(), 1);
  for (auto axis = std::ssize(shape) - 1; axis >= 0; --axis) {
    tile[axis] = std::max<Index>(1, std::min(shape[axis], elements));
    elements /= tile[axis];
  }
  return tile;
}

}  // namespace crunch
