#pragma once

#include "engine/ops/operands.hpp"

namespace crunch::ops {

struct SelectionSettings {
  /// It is not empty. Only along the last axis may items be longer than memory.
  int axis = 0;
  /// Whether an item with a NaN gives NaN for every rank. Otherwise NaNs come last.
  bool spreads_nan = true;
  /// How many items lie between two terms of one, where they are read. Reading one whole then means reading
  /// its neighbours too.
  Index interleaved = 1;
};

/// The values that a sort of `x` would put at the int64 `ranks`, `[..., queries]`, and at the places after
/// those:
/// `[..., queries, 2]`. `x` is real, with 4 or 8 bytes.
[[nodiscard]] NodePointer make_selection(const Value& x, const Value& ranks,
                                         const SelectionSettings& settings);

}  // namespace crunch::ops
