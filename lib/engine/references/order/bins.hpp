#pragma once

#include "engine/references/sample.hpp"

// Checks of counts and sums by bins. `edges` is empty if the terms are the numbers of their bins. Entries are
// as `BinPlan` describes them.
namespace crunch::reference {

[[nodiscard]] Deviation check_bin_counts(const ItemArray& x, const Values& edges, const Values& counts);

struct EntryLayout {
  Index bins;
  int place_bits;
};

/// Of one run. Its entries may be in any order.
[[nodiscard]] Deviation check_bin_entries(EntryLayout layout, const ItemArray& x, const Values& edges,
                                          const ItemArray& entries);

/// Of one row of weights. No more than a `block` of them was added in a row.
[[nodiscard]] Deviation check_bin_sums(EntryLayout layout, Index block, const ItemArray& weights,
                                       const ItemArray& entries, const Values& sums);

}  // namespace crunch::reference
