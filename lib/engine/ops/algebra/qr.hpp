#pragma once

#include "engine/ops/operands.hpp"

namespace crunch::ops {

struct QrSettings {
  /// Whether R's diagonal has no negative number, in place of LAPACK's signs.
  bool is_positive = false;
  bool column_major = false;
};

/// For matrices that have elements, and no more columns than rows. It takes each whole, and gives Q and R.
[[nodiscard]] NodePointer make_qr(const Value& a, const QrSettings& settings, Messages& messages);

}  // namespace crunch::ops
