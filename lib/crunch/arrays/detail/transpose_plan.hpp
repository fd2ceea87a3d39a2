#pragma once

// A copy between arrays whose axes lie in different orders goes tile by tile. A tile is a box that is long
// along the innermost axes of both arrays. It is read into scratch in the order of one, and written in the
// order of the other.

#include <optional>

#include "crunch/arrays/any_array.hpp"
#include "crunch/team/detail/batch.hpp"
#include "crunch/team/machine.hpp"

namespace crunch::detail::arrays {

inline constexpr int max_tile_rank = 4;

/// The offsets of a tile in both arrays, and the places that are left from its start along the two axes that
/// it may cut. It holds its other axes whole.
enum TilePlace { tile_source, tile_target, left_of_first, left_of_second, tile_place_count };

struct TileAxis {
  Divisor extent{};
  int array_stride = 0;
  int scratch_stride = 0;
  /// `left_of_first` or `left_of_second`, if the array's end may cut it short.
  int limit = 0;

  [[nodiscard]] CRUNCH_INLINE int extent_at(const Offsets<tile_place_count>& tile) const {
    if (limit == 0) return extent.value();
    const Index left = limit == left_of_first ? tile[left_of_first] : tile[left_of_second];
    return static_cast<int>(std::min<Index>(left, extent.value()));
  }
};

/// The axes of a tile, from the one that is walked fastest.
using TileOrder = std::array<TileAxis, max_tile_rank>;

struct TransposePlan {
  int rank = 0;
  int elements = 1;
  int scratch_elements = 1;
  TileOrder reading{};
  TileOrder writing{};
  std::vector<Batch<tile_place_count>> tiles{};
};

/// Nothing if a plain copy in the order of `to` also reads long runs.
[[nodiscard]] std::optional<TransposePlan> plan_transpose(const AnyArray& from, const AnyArray& to,
                                                          const Machine& machine);

}  // namespace crunch::detail::arrays
