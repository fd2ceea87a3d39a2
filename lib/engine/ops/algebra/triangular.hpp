#pragma once

#include "engine/ops/operands.hpp"

namespace crunch::ops {

struct TriangularSettings {
  /// Which triangle of A is read, before `op`.
  bool is_lower = true;
  MatrixOp op = MatrixOp::none;
  bool has_unit_diagonal = false;
};

/// X with `op(A) X = B`. Each column of B is an item, so B may be larger than memory. Both operands have the
/// same type, and B has two axes or more.
[[nodiscard]] NodePointer make_triangular_solve(const Value& a, const Value& b,
                                                const TriangularSettings& settings, Messages& messages);

}  // namespace crunch::ops
