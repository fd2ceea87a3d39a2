#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "crunch/core/shape.hpp"

// How several processes share one SumTree, and still get the bits of one.
//
// A node of the tree is the sum of its children, from left to right. So whoever has the blocks [first, last)
// can finish every node that lies within them, and can begin those that reach past their end. But a node
// whose left sibling is another's can't be added to anything yet. Those nodes and the begun sums are the
// *pieces* of the share. Adding the pieces of all shares in order repeats the additions of a single process.
namespace crunch {

/// The children of a node.
inline constexpr Index sum_fan_in = 32;

/// The sum of the nodes [first, last) of one level. Level 0 is that of the blocks.
struct SumPiece {
  Index level = 0;
  Index first = 0;
  Index last = 0;

  /// Whether it is the beginning of its parent's sum. Any other piece is a single node.
  [[nodiscard]] bool begins_parent() const { return first % sum_fan_in == 0; }
};

/// At most 32 on each level. The blocks [first, last) don't include the last of the tree.
[[nodiscard]] inline std::vector<SumPiece> sum_pieces(Index first, Index last) {
  std::vector<SumPiece> pieces;
  for (Index level = 0; first < last; ++level, first = ceil_div(first, sum_fan_in), last /= sum_fan_in) {
    const Index border = round_up(first, sum_fan_in);
    for (Index node = first; node < std::min(border, last); ++node) pieces.push_back({level, node, node + 1});
    if (last > border && last % sum_fan_in != 0) pieces.push_back({level, last - last % sum_fan_in, last});
  }
  return pieces;
}

/// Copies the piece with this number from or to `sums`, which is `[item][width]` in the device's memory. The
/// copy must take its turn among the kernels.
using PieceCopy = std::function<void(Index piece, double* sums)>;

}  // namespace crunch
