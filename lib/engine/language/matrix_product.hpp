#pragma once

#include "engine/language/graph_builder.hpp"

namespace crunch::language {

/// `a @ b`, for any shapes, as a step of a function.
[[nodiscard]] Array product(Array a, Array b);

/// Its way for integers and booleans, in matrices that are not empty. The result wraps into `type`.
[[nodiscard]] Array exact_product(const Array& a, const Array& b, Type type);

/// The conjugate transpose of the last two axes.
[[nodiscard]] Array adjoint_of(const Array& matrices);

/// `a @ b`, as the program wrote it.
[[nodiscard]] Array matrix_product(const Array& a, const Array& b);

/// For a function whose result depends on which axis of `matrices` holds the rows. Throws InputError if they
/// come from MATLAB, and the command hasn't said how to take them.
void require_known_layout(const Array& matrices);

[[nodiscard]] Array einsum(const std::string& subscripts, const std::vector<Array>& operands);

}  // namespace crunch::language
