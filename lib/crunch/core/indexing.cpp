#include "crunch/core/indexing.hpp"

#include <algorithm>
#include <numeric>

namespace crunch {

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
