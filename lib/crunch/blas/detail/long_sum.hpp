#pragma once

// There is one way to take a long sum. Blocks of terms are summed in working precision. Their sums are the
// leaves of a tree in double, whose nodes each add `sum_fan_in` children in order. SumTree climbs it level by
// level, with all the blocks of a run at once. `add_block` climbs it for a lane that meets the blocks one
// after another.

#include "crunch/core/sum_pieces.hpp"

namespace crunch {

/// The most terms that are summed in working precision.
inline constexpr Index max_block_terms = 2048;

/// The levels above the blocks.
CRUNCH_INLINE constexpr int sum_levels(Index blocks) {
  int levels = 0;
  for (; blocks > 1; blocks = ceil_div(blocks, Index{sum_fan_in})) ++levels;
  return levels;
}

/// Enough for more blocks than any memory holds.
inline constexpr int max_sum_levels = 7;

/// Takes in `value`, which is number `block` of `blocks`. For the last block it returns the total. `open` has
/// room for one node on each of the `sum_levels`, and needs no initial value.
template <class Sum>
CRUNCH_INLINE Sum add_block(Sum* open, Index block, Index blocks, Sum value) {
  constexpr Index fan_in = sum_fan_in;
  for (; blocks > 1; ++open, block /= fan_in, blocks = ceil_div(blocks, fan_in)) {
    value = (block % fan_in > 0 ? *open : Sum{}) + value;
    if (block % fan_in + 1 < fan_in && block + 1 < blocks) return *open = value;
  }
  return value;
}

}  // namespace crunch
