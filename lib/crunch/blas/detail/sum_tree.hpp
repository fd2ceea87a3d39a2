#pragma once

#include <span>

#include "crunch/blas/detail/long_sum.hpp"
#include "crunch/team/buffer.hpp"

namespace crunch {

/// Adds up the blocks of a long reduction, in double, by a tree whose shape depends on their number alone.
/// Blocks may arrive in runs of any length: the bits are the same.
///
/// Each of several items has `width` sums. A run is laid out `[block][item][width]`.
class SumTree {
 public:
  SumTree(Index blocks, Index width);

  [[nodiscard]] Index blocks() const { return blocks_; }
  [[nodiscard]] Index width() const { return width_; }

  /// What `reserve` allocates. A single block needs nothing.
  [[nodiscard]] Index bytes(Index items, Index run) const;
  void reserve(const ExecutionSpace& space, Index items, Index run);

  /// Where the caller leaves a run, before `add`.
  [[nodiscard]] double* inbox(Index items, Index run) const;

  /// Takes in the blocks [first, first + run). After the last block it returns the sums, and before it null.
  const double* add(const ExecutionSpace& space, Index items, Index first, Index run) const;

  /// All that is remembered of the first `items` between two runs.
  [[nodiscard]] std::span<std::byte> carry(Index items) const;

  /// From now on it gets only the blocks [first, last), which end before the tree's last. `add` hands each of
  /// their `sum_pieces` to `send` as soon as it is known.
  void share(Index first, Index last, PieceCopy send);

  /// In place of the blocks [first, last), takes in the pieces that another tree has sent for them.
  void join(const ExecutionSpace& space, Index items, Index first, Index last,
            const PieceCopy& receive) const;

 private:
  /// Adds the nodes [first, last) of a level, which lie in the inbox, to their parents, and so on upwards.
  const double* climb(const ExecutionSpace& space, Index items, Index level, Index first, Index last) const;
  /// Sends those of the nodes [first, last) that are pieces. They come first, and it returns their number.
  Index send_nodes(Index level, Index first, Index last, double* nodes, Index pitch) const;
  void send_begun_sums(const ExecutionSpace& space, Index items) const;

  /// The blocks that a run may occupy, on all levels together.
  [[nodiscard]] Index slots(Index run) const;

  Index blocks_;
  Index width_;
  Index levels_;
  Buffer<double> runs_;
  /// `[item][level][width]`: the sum so far of the one node on each level that is begun and not finished.
  Buffer<double> carry_;
  /// What `share` was told.
  std::vector<SumPiece> pieces_;
  Index end_of_share_ = 0;
  PieceCopy send_;
};

}  // namespace crunch
