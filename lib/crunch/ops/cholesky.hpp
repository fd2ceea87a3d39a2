#pragma once

#include "crunch/ops/operands.hpp"

namespace crunch::ops {

struct CholeskyRequest {
  std::string a;
  double ridge = 0;
  bool column_major = false;
};

[[nodiscard]] std::unique_ptr<stream::Operation> make_cholesky(const CholeskyRequest& request,
                                                               stream::Inputs& inputs);

}  // namespace crunch::ops
