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

}  // namespace crunch::ops
