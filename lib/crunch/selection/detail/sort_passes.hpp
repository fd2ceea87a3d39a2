#pragma once

// A sort is a pass that sorts *tiles* in scratch, and then one for each doubling of the sorted runs. A tile
// is several short rows, each padded to a power of two, or a part of a long one. A merge also makes one tile
// of its result at a time, from the parts of both runs that end up there.
//
// Odeh, Green, Mwassi, Shmueli and Birk, "Merge Path: Parallel Merging Made Simple", 2012.

#include <algorithm>
#include <bit>

#include "crunch/core/divisor.hpp"
#include "crunch/selection/detail/keys.hpp"
#include "crunch/team/gpu/linked.hpp"
#include "crunch/team/machine.hpp"

namespace crunch::detail {

inline constexpr int sort_tile_bits = 12;
inline constexpr int sort_tile = 1 << sort_tile_bits;

/// The exponent of the least power of two that holds so many places, but at most that of a tile.
[[nodiscard]] inline int padded_bits(Index places) {
  return std::min(static_cast<int>(std::bit_width(static_cast<std::uint64_t>(places - 1))), sort_tile_bits);
}

/// Consecutive rows of the same length.
struct TileSpan {
  Index first;
  int rows;
  int length;
};

/// How dense rows fall into tiles.
struct RowTiles {
  int rows;
  int length;
  int row_bits = padded_bits(length);
  Divisor per_row{static_cast<int>(ceil_div(Index{length}, Index{sort_tile}))};

  [[nodiscard]] Index count() const {
    return ceil_div(Index{rows}, Index{sort_tile >> row_bits}) * per_row.value();
  }

  [[nodiscard]] CRUNCH_INLINE TileSpan span(int tile) const {
    const Division at = per_row.divide(tile);
    const int row = at.quotient * (sort_tile >> row_bits);
    const int place = at.remainder * sort_tile;
    return {Index{row} * length + place, std::min(sort_tile >> row_bits, rows - row),
            std::min(int{sort_tile}, length - place)};
  }
};

/// One pass. The first reads numbers, and the last writes numbers. In between they are keys.
struct SortPass {
  Type type;
  RowTiles tiles;
  const void* from;
  void* to;
  bool is_last;
  /// The length of the sorted runs that it merges in pairs. It is 0 for the first pass.
  Index run;
  /// The length of those that the first pass makes: a tile, or on a CPU a power of two times that.
  Index first_run;
  /// Work space of a CPU's first pass over long rows. It is as large as `to`, and may be `from`.
  void* spare;
  /// Work space of a merge on a GPU, with an element for each tile.
  int* splits;
};

/// The two runs that a tile of a merge's result comes from. The second may be short, or empty.
template <class Key>
struct RunPair {
  const Key* first;
  const Key* second;
  int first_length;
  int second_length;
  /// The keys of both that belong to earlier tiles.
  int before;

  CRUNCH_INLINE RunPair(const SortPass& pass, int tile) {
    const Division at = pass.tiles.per_row.divide(tile);
    const int place = at.remainder * sort_tile;
    before = static_cast<int>(place & (2 * pass.run - 1));
    const Index left = pass.tiles.length - (place - before);
    first = static_cast<const Key*>(pass.from) + Index{at.quotient} * pass.tiles.length + (place - before);
    first_length = static_cast<int>(std::min(pass.run, left));
    second = first + first_length;
    second_length = static_cast<int>(std::min(pass.run, left - first_length));
  }

  /// How many of the least `count` keys of both are the first run's. It is known to be from `low` to `high`.
  [[nodiscard]] CRUNCH_INLINE int split(int count, int low, int high) const {
    low = std::max(low, count - second_length);
    for (int left = std::min(high, first_length) - low; left > 0;) {
      const int half = left / 2;
      const bool is_among = first[low + half] <= second[count - 1 - (low + half)];
      low += is_among ? half + 1 : 0;
      left = is_among ? left - half - 1 : half;
    }
    return low;
  }
};

void sort_pass_on_cpu(const ExecutionSpace& space, const SortPass& pass);
CRUNCH_GPU_CODE void sort_pass_on_gpu(const ExecutionSpace& space, const SortPass& pass,
                                      const Machine& machine);

}  // namespace crunch::detail
