#pragma once

#include <cstddef>

#include "crunch/core/shape.hpp"

namespace crunch::sys {

/// The strides, in bytes, of a row-major array without gaps.
[[nodiscard]] Shape byte_strides(const Shape& shape, Index element_bytes);

/// Copies an array of the shape `count` between two layouts in host memory. Strides count bytes.
void strided_copy(const std::byte* from, const Shape& from_strides, std::byte* to, const Shape& to_strides,
                  Shape count, Index element_bytes);

}  // namespace crunch::sys
