#pragma once

// How a GPU reduces the terms that a chain computes. A team has a box of the array `(outer, terms, inner)`:
// whole blocks, of some outer and inner places. It computes them in rounds. A round leaves a tile in scratch,
// and then each strand takes its terms from there, in order.
//
// Everything here counts the reducer's values. A lane computes packets, which begin at multiples of their
// size in the whole array, so that it can load them whole. So a run of neighbouring values may begin and end
// within a packet, whose other values are computed in vain.

#include "crunch/arrays/detail/reducers.hpp"

namespace crunch::detail::arrays {

struct Tiles {
  /// The array.
  int outer;
  int terms;
  int inner;
  int log_strands;
  /// Of the values in an element, and in a packet.
  int log_parts;
  int log_packet;

  /// A team's box. It has several outer places only if it has all terms, and several rounds only if it is one
  /// block.
  int box_outer = 1;
  int box_terms = 0;
  Divisor box_inner{};
  Divisor box_blocks{};
  int round_terms = 0;
  /// The boxes along two of the axes.
  Divisor across_terms{};
  Divisor across_inner{};

  /// A box that has all inner places is one run. Otherwise each term is one.
  bool is_one_run = true;
  Divisor run_packets{};
  /// Between two terms in the tile.
  int pitch = 0;
  int tile_values = 0;

  [[nodiscard]] CRUNCH_INLINE int log_block() const {
    return log_strands + std::countr_zero(unsigned{ReducePlan::depth});
  }

  /// Of a box. A column is one strand of one block of one item.
  [[nodiscard]] CRUNCH_INLINE int columns() const {
    return box_outer * box_blocks.value() * box_inner.value() << log_strands;
  }

  /// Whether the columns' values wait in scratch, for another round or for each other.
  [[nodiscard]] CRUNCH_INLINE bool holds_columns() const {
    return log_strands > 0 || round_terms < box_terms;
  }

  [[nodiscard]] int teams() const {
    return ceil_div(outer, box_outer) * across_terms.value() * across_inner.value();
  }
};

/// For teams that compute so many `packets` in a round, each of `packet_elements`.
[[nodiscard]] Tiles plan_tiles(const MapReduction& reduction, int packets, int packet_elements);

}  // namespace crunch::detail::arrays
