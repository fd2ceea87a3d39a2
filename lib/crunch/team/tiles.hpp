#pragma once

#include <algorithm>
#include <stdexcept>

#include "crunch/core/scalar.hpp"

namespace crunch {

/// How the tiles of a range are assigned to workers, which are teams or lanes.
enum class Mapping {
  /// One tile each, with no bounds test. The range must divide into whole tiles.
  direct_unchecked,
  /// One tile each. Workers past the end run with `active` false.
  direct,
  /// Tiles at a stride. All workers make the same number of trips, so the body may hold barriers.
  strided_synchronised,
  /// Tiles at a stride. Workers leave as soon as they are done, so the body must hold no barrier.
  strided,
  /// Every worker takes every tile in turn.
  sequential,
};

/// The range [begin, end), cut into tiles of `size`.
template <std::integral I>
struct Tiling {
  I begin = 0;
  I end = 0;
  I size = 1;

  [[nodiscard]] CRUNCH_INLINE constexpr I count() const { return ceil_div(end - begin, size); }
};

/// The range [begin, end). It is empty unless the tile is `active`.
template <std::integral I>
struct Tile {
  I begin;
  I end;
  bool active;

  [[nodiscard]] CRUNCH_INLINE constexpr I size() const { return end - begin; }
  [[nodiscard]] CRUNCH_INLINE constexpr Tiling<I> split(I size) const { return {begin, end, size}; }
};

struct Worker {
  int rank = 0;
  int count = 1;
  /// False inside an inactive tile of an outer executor.
  bool active = true;

  template <class I>
  [[nodiscard]] CRUNCH_INLINE constexpr Worker within(const Tile<I>& outer) const {
    return {rank, count, active && outer.active};
  }
};

/// The launch size for `tiles`. A strided mapping asks for at most `most` workers.
template <Mapping How, class I>
[[nodiscard]] constexpr I workers_for(const Tiling<I>& tiles, I most = I{1} << 30) {
  if constexpr (How == Mapping::direct_unchecked) {
    if ((tiles.end - tiles.begin) % tiles.size != 0) {
      throw std::invalid_argument("an unchecked mapping needs a range of whole tiles");
    }
  }
  if constexpr (How == Mapping::sequential) return 1;
  if constexpr (How == Mapping::direct || How == Mapping::direct_unchecked) return tiles.count();
  return std::min(tiles.count(), most);
}

/// Calls `body(tile)` for the tiles that fall to `worker`.
template <Mapping How, class I, class Body>
CRUNCH_INLINE void for_each_tile(const Worker& worker, const Tiling<I>& tiles, const Body& body) {
  const auto tile_at = [&](I begin, bool active) CRUNCH_INLINED {
    return Tile<I>{begin, active ? std::min<I>(begin + tiles.size, tiles.end) : begin, active};
  };
  [[maybe_unused]] const I own = worker.rank * tiles.size;
  [[maybe_unused]] const I stride = worker.count * tiles.size;
  if constexpr (How == Mapping::direct_unchecked) {
    const I begin = tiles.begin + own;
    body(Tile<I>{begin, worker.active ? begin + tiles.size : begin, worker.active});
  } else if constexpr (How == Mapping::direct) {
    body(tile_at(tiles.begin + own, worker.active && tiles.begin + own < tiles.end));
  } else if constexpr (How == Mapping::strided_synchronised) {
    for (I round = tiles.begin; round < tiles.end; round += stride) {
      body(tile_at(round + own, worker.active && round + own < tiles.end));
    }
  } else if constexpr (How == Mapping::strided) {
    if (!worker.active) return;
    CRUNCH_ROLLED
    for (I begin = tiles.begin + own; begin < tiles.end; begin += stride) body(tile_at(begin, true));
  } else {
    CRUNCH_ROLLED
    for (I begin = tiles.begin; begin < tiles.end; begin += tiles.size) body(tile_at(begin, worker.active));
  }
}

/// Calls `body(i)` for the indices below `count` that fall to `worker` at a stride.
template <class Body>
CRUNCH_INLINE void for_each_index(const Worker& worker, int count, const Body& body) {
  for_each_tile<Mapping::strided>(worker, Tiling<int>{.end = count},
                                  [&](const Tile<int>& tile) CRUNCH_INLINED { body(tile.begin); });
}

}  // namespace crunch
