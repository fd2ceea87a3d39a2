#pragma once

#include <span>

#include "crunch/core/sum_pieces.hpp"
#include "crunch/team/buffer.hpp"

namespace crunch {

/// The counts of terms that arrive in steps, `[item][width]`. It is to them what SumTree is to a long sum.
/// But integers add up in any order, so it needs no tree, and a share has all its counts in its first piece.
class RunningCounts {
 public:
  /// Processes divide the terms at multiples of `block`.
  RunningCounts(Index width, Index block) : width_(width), block_(block) {}

  [[nodiscard]] Index width() const { return width_; }

  [[nodiscard]] Index bytes(Index items) const { return 2 * items * width_ * Index{sizeof(Index)}; }
  void reserve(const ExecutionSpace& space, Index items);

  /// Returns the counts for a step to add to, whose first term has the number `first`. The first step of all,
  /// or of a share, clears them.
  [[nodiscard]] Index* begin_step(const ExecutionSpace& space, Index items, Index first) const;
  /// Sends the counts if a share ends before term number `end`.
  void end_step(Index end) const;

  /// These three are as in SumTree. A piece holds the bytes of the counts.
  [[nodiscard]] std::span<std::byte> carry(Index items) const;
  void share(Index first, Index last, PieceCopy send);
  void join(const ExecutionSpace& space, Index items, Index first, Index last, const PieceCopy& receive);

 private:
  Index width_;
  Index block_;
  Buffer<Index> counts_;
  Buffer<Index> received_;
  /// The terms of the share, if there is one.
  Index begin_of_share_ = 0;
  Index end_of_share_ = 0;
  PieceCopy send_;
};

}  // namespace crunch
