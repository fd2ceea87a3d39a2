#pragma once

#include <string>

#include "crunch/scan/lines.hpp"
#include "crunch/team/machine.hpp"
#include "crunch/team/space.hpp"

namespace crunch {

struct CumsumOptions {
  /// A floating type, int64 or uint64.
  Type type{};
  /// Of the whole array.
  Index length = 0;
  Index inner = 1;
};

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

  [[nodiscard]] static Index block_of(const CumsumOptions& options, bool is_for_cpu);
  [[nodiscard]] Index block() const { return block_; }

  /// Of totals and starts.
  [[nodiscard]] static Type total_type(Type type) {
    return type.is_floating() ? Type{true, type.is_complex} : type;
  }

  /// `terms` holds whole blocks, and `totals` gets one value for each of them.
  void totals(const ExecutionSpace& space, Lines lines, const Stretch& terms, void* totals) const;

  /// Both arrays have a value for each block of the whole line.
  void starts(const ExecutionSpace& space, Lines lines, const void* totals, void* starts) const;

  /// `terms` begins with a block and covers `sums`. `starts` has a value for each of its blocks, or is null
  /// if the line has only one.
  void sums(const ExecutionSpace& space, Lines lines, const Stretch& terms, const void* starts,
            const Stretch& sums) const;

  [[nodiscard]] std::string describe() const;

 private:
  CumsumOptions options_;
  Machine machine_;
  Index block_;
};

}  // namespace crunch
