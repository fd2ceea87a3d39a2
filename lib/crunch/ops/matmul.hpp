#pragma once

#include "crunch/ops/operands.hpp"

namespace crunch::ops {

struct MatmulRequest {
  std::string a;
  std::string b;
  MatrixOp op_a = MatrixOp::none;
  MatrixOp op_b = MatrixOp::none;
  bool column_major = false;
};

[[nodiscard]] std::unique_ptr<stream::Operation> make_matmul(const MatmulRequest& request,
                                                             stream::Inputs& inputs);

}  // namespace crunch::ops
