#pragma once

#include "engine/ops/operands.hpp"

namespace crunch::ops {

struct QrSettings {
  /// Whether R's diagonal has no negative number, in place of LAPACK's signs.
  bool is_positive = false;
  bool column_major = false;
  /// Whether a matrix that isn't finite is listed as failed. Either way its R is not finite.
  bool can_fail = true;
};

/// For matrices that have elements, and no more columns than rows. It takes each whole, and gives Q and R.
[[nodiscard]] NodePointer make_qr(const Value& a, const QrSettings& settings, Messages& messages);

/// Whether that node is faster on the blocks of a long matrix with so many columns than the nodes of
/// reflectors.hpp are, although it forms each block's Q.
[[nodiscard]] bool prefers_explicit_q(Index columns);

}  // namespace crunch::ops
