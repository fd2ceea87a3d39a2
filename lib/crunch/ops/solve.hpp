#pragma once

#include "crunch/ops/operands.hpp"

namespace crunch::ops {

struct SolveRequest {
  std::string a;
  std::string b;
  bool is_positive = false;
  /// B also holds vectors if it has fewer axes than A.
  bool vectors = false;
  double ridge = 0;
  bool column_major = false;
};

[[nodiscard]] std::unique_ptr<stream::Operation> make_solve(const SolveRequest& request,
                                                            stream::Inputs& inputs);

}  // namespace crunch::ops
