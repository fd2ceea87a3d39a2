#pragma once

#include "engine/ops/algebra/coefficients.hpp"

namespace crunch::ops {

struct GemvSettings {
  MatrixOp op = MatrixOp::none;
  Coefficients coefficients{};
  bool column_major = false;
};

/// `operands` are A, X, and perhaps the Y that beta multiplies.
[[nodiscard]] NodePointer make_gemv(const std::vector<Value>& operands, const GemvSettings& settings,
                                    Messages& messages);

}  // namespace crunch::ops
