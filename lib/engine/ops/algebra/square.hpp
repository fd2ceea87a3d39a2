#pragma once

#include "engine/ops/operands.hpp"

// Functions of square matrices along the last two axes.
namespace crunch::ops {

/// One result, or for `slogdet` the signs and then the logarithms.
[[nodiscard]] NodePointer make_determinant(const Value& a, bool is_logarithmic, Messages& messages);

[[nodiscard]] NodePointer make_expm(const Value& a, Messages& messages);

/// Complex values, and perhaps the vectors as columns.
[[nodiscard]] NodePointer make_eig(const Value& a, bool has_vectors, Messages& messages);

}  // namespace crunch::ops
