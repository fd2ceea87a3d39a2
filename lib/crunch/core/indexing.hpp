#pragma once

#include "crunch/core/shape.hpp"

namespace crunch {

/// The coordinates of the element with a flat, row-major `index`.
[[nodiscard]] Shape unravel(Index index, const Shape& shape);

[[nodiscard]] Index offset_of(const Shape& coordinates, const Shape& strides);

/// Steps to the next element in row-major order. After the last, it returns false.
bool advance(Shape& coordinates, const Shape& shape);

/// The product of `factors`, or 2^60 if it is larger: a file can declare any shape.
[[nodiscard]] Index saturated_product(const Shape& factors);

}  // namespace crunch
