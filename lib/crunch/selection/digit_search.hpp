#pragma once

#include <array>
#include <string>

#include "crunch/core/strided.hpp"
#include "crunch/core/type.hpp"
#include "crunch/selection/detail/running_counts.hpp"
#include "crunch/team/machine.hpp"

namespace crunch {

struct SelectOptions {
  /// A real or an integer type of 4 or 8 bytes.
  Type type{};
  /// The values of an item, at least one.
  Index terms = 1;
  /// How many ranks are wanted of each item. They count from 0, and are clamped to those that it has.
  Index queries = 1;
  /// Whether an item with a NaN gives NaN for every rank. Otherwise NaNs just come last.
  bool spreads_nan = true;
};

/// Radix selection from items of any length, which arrive in steps. A *round* goes through all terms. It
/// counts the keys that begin as the wanted one does by their next digit, and so finds that digit.
class DigitSearch {
 public:
  /// The digits so far of a wanted key, and its rank among the keys that begin with them.
  struct Lead {
    std::uint64_t digits;
    Index rank;
  };
  /// For the value at a rank, and for the next one.
  using Progress = std::array<Lead, 2>;

  /// Steps begin at multiples of this.
  static constexpr Index block = 2048;

  struct Step {
    int round = 0;
    /// Dense, `[items, terms]`. Its first term has the place `first` in the whole item.
    const void* x = nullptr;
    Index terms = 0;
    Index first = 0;
    /// `[..., queries]`, with a dense last axis. Only round 0 reads the ranks, but their shape counts the
    /// items.
    Strided<const Index> ranks;
    /// Dense, `[items, queries]`: what the round before has found.
    const Progress* before = nullptr;
  };

  DigitSearch(const SelectOptions& options, int digit_bits, const Machine& machine = this_machine());

  [[nodiscard]] static int rounds(Type type, int digit_bits) {
    return ceil_div(8 * static_cast<int>(type.bytes()), digit_bits);
  }
  [[nodiscard]] int rounds() const { return rounds(options_.type, digit_bits_); }

  [[nodiscard]] Index bytes(Index items) const { return counts_.bytes(items * options_.queries); }
  void reserve(const ExecutionSpace& space, Index items) { counts_.reserve(space, items * options_.queries); }

  /// Queues one step. The one with the last term writes `out`: the Progress, which may replace `before`, or
  /// in the last round the two values of each query.
  void operator()(const ExecutionSpace& space, const Step& step, void* out) const;

  [[nodiscard]] std::span<std::byte> carry(Index items) const {
    return counts_.carry(items * options_.queries);
  }
  /// For processes that share a round.
  [[nodiscard]] RunningCounts& tree() { return counts_; }

  [[nodiscard]] std::string describe() const;

 private:
  template <class Key>
  void run(const ExecutionSpace& space, const Step& step, void* out) const;

  SelectOptions options_;
  int digit_bits_;
  Machine machine_;
  RunningCounts counts_;
};

}  // namespace crunch
