#pragma once

#include "engine/language/graph_builder.hpp"
#include "engine/ops/algebra/triangular.hpp"

namespace crunch::language {

/// `x` with `op(a) x = b`, for one triangle of `a`. A `b` of one axis is a column.
[[nodiscard]] Array triangular_solution(Array a, Array b, const ops::TriangularSettings& settings);

}  // namespace crunch::language
