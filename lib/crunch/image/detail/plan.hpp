#pragma once

// A team copies a box of the array to scratch: a tile of outputs, and the margin that their footprints need,
// with the edges resolved. From then on the box is one flat line of words, and an element of a footprint is
// an offset along it. So one loop serves any rank, axis and edge. In a box of 6 by 10, the footprint
//
//     . x .
//     x x x      is the offsets 1, 10, 11, 12 and 21,
//     . x .
//
// and a pass computes `to[i]` from `from[i + offset]` for each i up to the last output. What it leaves in the
// margin is never stored.

#include <vector>

#include "crunch/core/divisor.hpp"
#include "crunch/core/type.hpp"
#include "crunch/image/options.hpp"
#include "crunch/team/machine.hpp"
#include "crunch/team/scratch.hpp"

namespace crunch::detail {

enum class TileMethod {
  sums,
  run_sums,
  strip_sums,
  extremes,
  network_9,
  network_32,
  median_3x3,
  median_5x5,
  median_7x7,
  bisection,
  sliding_ranks,
};

/// The work space of sliding ranks for each word of a line: two entries of a sort, and a bit.
constexpr Index sliding_bytes(Index word_bytes) { return 4 * word_bytes + 1; }

/// The outputs, one step apart, that a lane computes together so that they share their reads. Zero for a
/// method that computes each by itself.
constexpr int run_of(TileMethod method) {
  using enum TileMethod;
  // An odd length keeps the lanes in different banks, whatever the step.
  if (method == run_sums) return 11;
  return method == median_3x3 || method == median_5x5 ? 8 : method == median_7x7 ? 4 : 0;
}

/// A pass without runs may go on to a multiple of so many words.
inline constexpr int pass_grain = 128;

inline constexpr int max_tile_axes = 9;

struct alignas(16) Term {
  int offset;
  /// In a pair, the offset of the other element. In sums in runs and sliding ranks, the terms from here on
  /// that are one step apart.
  int second;
  double weight;
};

struct TilePass {
  /// It writes `count` words from the word `to` on.
  int to = 0;
  int count = 0;
  /// Its terms are so many single elements, and then so many pairs `x[offset] + sign * x[second]`.
  int first_term = 0;
  int singles = 0;
  int pairs = 0;
  int rank = 0;
  bool truncates = false;
  double sign = 1;
  double divisor = 1;
  /// Between the outputs of a run.
  Divisor step{};
};

/// One filtered axis, or the neighbouring axes [begin, end) that aren't filtered.
struct PlanAxis {
  int begin = 0;
  int end = 0;
  bool is_filtered = false;
  Index extent = 1;
  Index outputs = 1;
  Index window = 1;
  Index before = 0;
  Edge edge = Edge::constant;
  Index tile = 1;

  [[nodiscard]] Index box() const { return tile + window - 1; }
};

/// Where a row of a box lies in the input and in the output. An offset is negative if it lies in neither.
struct RowPlace {
  Index source;
  Index target;
};

struct TileSlots {
  Slot<std::byte> words;
  Slot<RowPlace> rows;
  Slot<int> columns;
  Slot<std::byte> work;
};

struct TilePlan {
  Type type;
  Machine machine;
  double fill = 0;
  /// A maximum is the minimum of keys in the opposite order.
  bool reverses_order = false;
  TileMethod method = TileMethod::sums;
  /// Whether no box fits scratch, so that each term is found in global memory.
  bool is_direct = false;
  /// The last one and the channels make a row of a box.
  std::vector<PlanAxis> axes{};
  int channels = 1;
  std::vector<Term> terms{};
  std::vector<TilePass> passes{};
  TileSlots slots{};
  int scratch_bytes = 0;

  [[nodiscard]] Index pitch() const { return axes.back().box() * channels; }

  [[nodiscard]] Index rows() const {
    Index product = 1;
    for (std::size_t i = 0; i + 1 < axes.size(); ++i) product *= axes[i].box();
    return product;
  }
};

[[nodiscard]] TilePlan plan_tiles(Type type, const Shape& input, const Shape& output,
                                  const NeighbourhoodOptions& options, const Machine& machine);

}  // namespace crunch::detail
