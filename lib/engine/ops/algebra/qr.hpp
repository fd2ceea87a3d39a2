#pragma once

#include "engine/ops/operands.hpp"

namespace crunch::ops {

struct QrSettings {
  bool column_major = false;
};

/// Its results are Q and R.
[[nodiscard]] NodePointer make_qr(const Value& a, const QrSettings& settings, Messages& messages);

}  // namespace crunch::ops
