#pragma once

#include "crunch/ops/scaling.hpp"

namespace crunch::ops {

struct GemvRequest {
  std::string a;
  std::string x;
  MatrixOp op = MatrixOp::none;
  Scaling scaling{};
  bool column_major = false;
};

[[nodiscard]] std::unique_ptr<stream::Operation> make_gemv(const GemvRequest& request,
                                                           stream::Inputs& inputs);

}  // namespace crunch::ops
