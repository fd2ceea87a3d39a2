#pragma once

#include <string>
#include <vector>

#include "crunch/core/scalar.hpp"

namespace crunch {

/// Extents or strides, outermost axis first.
using Shape = std::vector<Index>;

[[nodiscard]] Index element_count(const Shape& shape);

/// The strides, in elements, of a row-major array without gaps.
[[nodiscard]] Shape dense_strides(const Shape& shape);

/// As NumPy prints a shape: "(3, 4)", "(5,)", "()".
[[nodiscard]] std::string to_string(const Shape& shape);

}  // namespace crunch
