#include "crunch/core/region.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace crunch {

Region whole(const Shape& shape) { return {Shape(shape.size(), 0), shape}; }

Selection select(const Region& region) { return {region.start, region.count, Shape(region.count.size(), 1)}; }

Region Region::part(const Region& inner) const { return {select(*this).part(inner).start, inner.count}; }

Region Region::within(const Region& outer) const {
  Region result = *this;
  for (std::size_t axis = 0; axis < start.size(); ++axis) result.start[axis] -= outer.start[axis];
  return result;
}

Selection Selection::part(const Region& region) const {
  Selection result{start, region.count, step};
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

Shape unravel(Index index, const Shape& shape) {
  Shape coordinates(shape.size());
  for (auto axis = std::ssize(shape) - 1; axis >= 0; --axis) {
    coordinates[axis] = index % shape[axis];
    index /= shape[axis];
  }
  return coordinates;
}

Index offset_of(const Shape& coordinates, const Shape& strides) {
  return std::inner_product(coordinates.begin(), coordinates.end(), strides.begin(), Index{0});
}

bool advance(Shape& coordinates, const Shape& shape) {
  for (auto axis = std::ssize(coordinates) - 1; axis >= 0; --axis) {
    if (++coordinates[axis] < shape[axis]) return true;
    coordinates[axis] = 0;
  }
  return false;
}

Index saturated_product(const Shape& factors) {
  constexpr Index most = Index{1} << 60;
  Index product = 1;
  for (const Index factor : factors) {
    product = factor != 0 && product > most / factor ? most : product * factor;
  }
  return product;
}

}  // namespace crunch
