#pragma once

#include "engine/ops/operands.hpp"

namespace crunch::ops {

struct CholeskySettings {
  double ridge = 0;
  bool column_major = false;
};

[[nodiscard]] NodePointer make_cholesky(const Value& a, const CholeskySettings& settings, Messages& messages);

}  // namespace crunch::ops
