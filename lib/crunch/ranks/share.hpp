#pragma once

#include "crunch/core/region.hpp"

namespace crunch::ranks {

/// Share `index` of `count`.
struct Share {
  Index index = 0;
  Index count = 1;
};

/// Cuts a region of a job's grid along one batch axis: the outermost that spreads the work about as well
/// as any. `grain` is the extent of the input's chunks; a share must decode each chunk that it touches.
/// The shares that are left without an item are empty, and share 0 is the last of them to be.
[[nodiscard]] Region share_of(const Region& region, const Shape& grain, Share share);

/// If `ranks` finish a region sooner by sharing its summed axis than by `share_of`: the term at which each of
/// them begins, and where the last stops. All are multiples of `block`, and the last block is left over.
/// Otherwise it is empty.
[[nodiscard]] Shape borders_of_sum(const Region& region, const Shape& grain, Index block, Index ranks);

}  // namespace crunch::ranks
