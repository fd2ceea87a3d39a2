#pragma once

#include <optional>

#include "engine/ops/operands.hpp"

namespace crunch::ops {

struct LstsqSettings {
  /// The default is the ε of double times A's longer side.
  std::optional<double> rcond{};
  /// Whether B holds vectors. If it isn't said, that is decided as for `solve`.
  std::optional<bool> vectors{};
  bool column_major = false;
};

/// Its results are X, and the ranks as f64.
[[nodiscard]] NodePointer make_lstsq(const Value& a, const Value& b, const LstsqSettings& settings,
                                     Messages& messages);

}  // namespace crunch::ops
