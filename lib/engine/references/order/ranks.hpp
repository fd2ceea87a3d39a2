#pragma once

#include <optional>

#include "crunch/core/type.hpp"
#include "engine/references/sample.hpp"

// Checks of sorts and selections. They sort nothing themselves, but count and compare. Each item is one row,
// of real numbers of a `type` with 4 or 8 bytes. No error is allowed.
namespace crunch::reference {

/// Calls `visit(first, values)` for the parts of an array that has at most one axis longer than 1.
void for_each_part(const ItemArray& row, const std::function<void(Index first, const Values&)>& visit);

/// So many `values` were checked, and so many of them were `wrong`.
[[nodiscard]] Deviation exact_check(Index values, Index wrong);

[[nodiscard]] Deviation check_sort(Type type, const ItemArray& x, const ItemArray& sorted);
[[nodiscard]] Deviation check_argsort(Type type, const ItemArray& x, const ItemArray& places);

/// A selection, or one round of it. Each array has two or four numbers for each query, as `Select` and
/// `DigitSearch::Progress` say.
struct Selected {
  Type type;
  bool spreads_nan;
  /// What it starts from: the ranks, or else the progress of the round before.
  Values ranks{};
  Values before{};
  /// The bits of the keys that are still unknown after it. If there are none, `found` has the values.
  int unknown_bits = 0;
  Values found{};
};

[[nodiscard]] Deviation check_selection(const ItemArray& x, const Selected& selected);

}  // namespace crunch::reference
