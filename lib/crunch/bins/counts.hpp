#pragma once

#include <string>

#include "crunch/bins/options.hpp"
#include "crunch/selection/detail/running_counts.hpp"
#include "crunch/team/machine.hpp"

namespace crunch {

/// NumPy's `bincount` or `histogram` without weights, of a row that arrives in steps.
class BinCounts {
 public:
  /// Steps begin at multiples of this.
  static constexpr Index block = 2048;

  explicit BinCounts(const BinOptions& options, const Machine& machine = this_machine());

  /// The row is the only item.
  [[nodiscard]] Index bytes(Index items = 1) const { return counts_.bytes(items); }
  void reserve(const ExecutionSpace& space, Index items = 1) { counts_.reserve(space, items); }

  /// Queues one step. They arrive in order, and the one with the last term writes a count for each bin.
  void operator()(const ExecutionSpace& space, const BinStep& step, Index* out) const;

  [[nodiscard]] std::span<std::byte> carry(Index items = 1) const { return counts_.carry(items); }
  /// For processes that share the row.
  [[nodiscard]] RunningCounts& tree() { return counts_; }

  [[nodiscard]] std::string describe() const;

 private:
  BinOptions options_;
  Machine machine_;
  RunningCounts counts_;
};

}  // namespace crunch
