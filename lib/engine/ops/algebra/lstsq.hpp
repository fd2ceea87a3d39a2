#pragma once

#include <optional>

#include "engine/ops/operands.hpp"

namespace crunch::ops {

struct LstsqSettings {
  std::optional<double> rcond{};
  /// Whether B holds vectors. If it isn't said, that is decided as for `solve`.
  std::optional<bool> vectors{};
  bool column_major = false;
};

/// The ε of double times A's longer side.
[[nodiscard]] double default_rcond(const Items& a);

/// Its results are X, and the ranks as f64.
[[nodiscard]] NodePointer make_lstsq(const Value& a, const Value& b, const LstsqSettings& settings,
                                     Messages& messages);

}  // namespace crunch::ops
