#pragma once

#include "engine/ops/operands.hpp"

// Nodes over one long row `x` that is not empty. If it is int32 or int64, it has the numbers of the bins. If
// it is floating, a second operand has the `bins + 1` edges, in the same type. Terms without a bin are left
// out.
namespace crunch::ops {

struct BinSettings {
  Index bins = 1;
  /// Of the edges, as in `BinOptions`.
  double unevenness = 1;
};

/// How many terms each bin has.
[[nodiscard]] NodePointer make_bin_counts(const Value& x, BinSettings settings);

/// What the next node needs to know of `x`.
[[nodiscard]] NodePointer make_bin_entries(const Value& x, BinSettings settings);

/// It takes real floating `weights`, `[..., terms]`, and the entries, and yields `[..., bins]` in double.
[[nodiscard]] NodePointer make_bin_sums(const Value& weights, Index bins);

}  // namespace crunch::ops
