#pragma once

#include "base/layout/region.hpp"

namespace crunch::ranks {

/// Share `index` of `count`.
struct Share {
  Index index = 0;
  Index count = 1;
};

/// The first of some axes that spreads the work about as well as any. `grain` holds the extents of the
/// input's chunks along them, since a share must decode each chunk that it touches.
[[nodiscard]] std::size_t axis_to_share(const Shape& extents, const Shape& grain, Index shares);

/// One of the even parts of `region` along `axis`. If there are more shares than places, the last are empty.
[[nodiscard]] Region share_along(Region region, std::size_t axis, Share share);

/// Cuts a region of a grid along the batch axis that `axis_to_share` picks. Without one, share 0 has it all.
[[nodiscard]] Region share_of(const Region& region, const Shape& grain, Share share);

/// The block of a sum at which each share begins, and where the last stops. The last of the `blocks` is left
/// over.
[[nodiscard]] Shape borders_of_blocks(Index blocks, Index shares);

/// If `ranks` finish a region sooner by sharing its summed axis than by `share_of`: the term at which each of
/// them begins, and where the last stops. All are multiples of `block`, and the last block is left over.
/// Otherwise it is empty.
[[nodiscard]] Shape borders_of_sum(const Region& region, const Shape& grain, Index block, Index ranks);

}  // namespace crunch::ranks
