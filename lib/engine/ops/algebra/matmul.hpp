#pragma once

#include "engine/ops/operands.hpp"

namespace crunch::ops {

struct MatmulSettings {
  MatrixOp op_a = MatrixOp::none;
  MatrixOp op_b = MatrixOp::none;
  bool column_major = false;
};

[[nodiscard]] NodePointer make_matmul(const Value& a, const Value& b, const MatmulSettings& settings,
                                      Messages& messages);

/// The same for matrices of any size. An item is one element of the result, so slabs may cut the rows, the
/// columns and the sum. A factor that is a single row or column must not be conjugated. `is_symmetric`
/// promises that the factors are real, and each other's transposes.
[[nodiscard]] NodePointer make_large_product(const Value& a, const Value& b, const MatmulSettings& settings,
                                             bool is_symmetric, Messages& messages);

}  // namespace crunch::ops
