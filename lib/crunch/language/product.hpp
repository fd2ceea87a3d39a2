#pragma once

#include "crunch/language/builder.hpp"

namespace crunch::language {

/// `a @ b`, for any shapes.
[[nodiscard]] Array product(Array a, Array b);

[[nodiscard]] Array einsum(const std::string& subscripts, const std::vector<Array>& operands);

}  // namespace crunch::language
