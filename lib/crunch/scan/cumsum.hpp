#pragma once

#include <string>

#include "crunch/scan/lines.hpp"
#include "crunch/team/machine.hpp"
#include "crunch/team/space.hpp"

namespace crunch {

struct CumsumOptions {
  /// A floating type, int64 or uint64.
  Type type{};
  /// The times of a whole line, and the elements from one time to the next. Neither depends on a slab.
  Index length = 0;
  Index inner = 1;
};

/// How a line is cut up, which fixes the order of the additions.
struct CumsumPlan {
  /// The times of a line that have one total.
  Index block = 0;
  /// On a GPU, a lane has a `run` of terms, and a tile so many `runs` of each line. Without a run, a lane has
  /// a line.
  int run = 0;
  int runs = 0;
  /// Whether the times of a line are neighbours in memory.
  bool is_along_rows = false;

  /// The work space of one sweep over whole lines, in words of 8 bytes.
  [[nodiscard]] Index board_words(Index lines, Index length) const;
};

[[nodiscard]] CumsumPlan plan_cumsum(const CumsumOptions& options, bool is_for_cpu);

/// Running sums along lines of any length, in three steps that each take any part of the array:
///
///   1. `totals` adds up each block of a line.
///   2. `starts` adds up the totals before each block.
///   3. `sums` goes through each block again, from its start.
///
/// A line of one block needs only the last. Single precision is summed in double. The additions are nested so
/// that a term of zero leaves the sum as it is, and no positive term lowers it, as in a plain loop.
class Cumsum {
 public:
  explicit Cumsum(const CumsumOptions& options, const Machine& machine = this_machine());

  [[nodiscard]] Index block() const { return plan_.block; }

  /// The type of the totals and the starts, for terms of `type`.
  [[nodiscard]] static Type total_type(Type type) {
    return type.is_floating() ? Type{true, type.is_complex} : type;
  }

  /// `terms` holds whole blocks, and `totals` gets one value for each of them.
  void totals(const ExecutionSpace& space, LineLayout lines, const Stretch& terms, void* totals) const;

  /// Both arrays have a value for each block of the whole line.
  void starts(const ExecutionSpace& space, LineLayout lines, const void* totals, void* starts) const;

  /// `terms` begins with a block and covers `sums`. `starts` has a value for each of its blocks, or is null
  /// if the line has only one.
  void sums(const ExecutionSpace& space, LineLayout lines, const Stretch& terms, const void* starts,
            const Stretch& sums) const;

  /// All three steps for whole lines, with the same bits. On a GPU, floating terms take one sweep. `work` has
  /// `work_bytes`.
  void operator()(const ExecutionSpace& space, LineLayout lines, const void* terms, void* work,
                  const Stretch& sums) const;
  [[nodiscard]] Index work_bytes(Index lines) const;

  [[nodiscard]] std::string describe() const;

 private:
  /// Whether whole lines take one sweep, in which each team waits for the totals of earlier ones.
  [[nodiscard]] bool is_chained() const;

  CumsumOptions options_;
  Machine machine_;
  CumsumPlan plan_;
};

}  // namespace crunch
