#pragma once

#include "engine/ops/algebra/coefficients.hpp"

namespace crunch::ops {

struct GramSettings {
  enum class Part { full, lower, upper };

  Shape axes{-2, -1};
  bool of_rows = false;
  bool conjugate = true;
  Part triangle = Part::full;
  Coefficients coefficients{};
  bool column_major = false;
};

/// `operands` are A, and perhaps the C that beta multiplies.
[[nodiscard]] NodePointer make_gram(const std::vector<Value>& operands, const GramSettings& settings,
                                    Messages& messages);

}  // namespace crunch::ops
