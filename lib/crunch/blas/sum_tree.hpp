#pragma once

#include <span>

#include "crunch/team/buffer.hpp"

namespace crunch {

/// The most terms that are summed in working precision.
inline constexpr Index max_block_terms = 2048;

/// Adds up the blocks of a long reduction, in double, by a tree whose shape depends on their number alone.
/// Blocks may arrive in runs of any length: the bits are the same.
///
/// Each of several items has `width` sums. A run is laid out `[block][item][width]`.
class SumTree {
 public:
  SumTree(Index blocks, Index width);

  [[nodiscard]] Index blocks() const { return blocks_; }

  /// What `reserve` allocates. A single block needs nothing.
  [[nodiscard]] Index bytes(Index items, Index run) const;
  void reserve(const ExecutionSpace& space, Index items, Index run);

  /// Where the caller leaves a run, before `add`.
  [[nodiscard]] double* inbox(Index items, Index run) const;

  /// Takes in the blocks [first, first + run). After the last block it returns the sums, and before it null.
  const double* add(const ExecutionSpace& space, Index items, Index first, Index run) const;

  /// All that is remembered of the first `items` between two runs.
  [[nodiscard]] std::span<std::byte> carry(Index items) const;

 private:
  static constexpr Index fan_in = 32;

  /// The blocks that a run may occupy, on all levels together.
  [[nodiscard]] Index slots(Index run) const;

  Index blocks_;
  Index width_;
  Index levels_ = 0;
  Buffer<double> runs_;
  /// `[item][level][width]`: the sum so far of the one node on each level that is begun and not finished.
  Buffer<double> carry_;
};

}  // namespace crunch
