#pragma once

#include <algorithm>
#include <bit>

#include "crunch/bins/options.hpp"
#include "crunch/selection/sort.hpp"

namespace crunch {

/// How the weights of a row are summed by bins. It follows from the numbers of terms and bins alone.
///
/// The terms are cut into *runs*. Each term has an *entry*: an unsigned integer with its bin above its place
/// in the run. Entries without a bin, as those beyond the end of the row, have all bits set.
struct BinPlan {
  /// With more, a block would be too long for one team of a GPU.
  static constexpr Index most_narrow_bins = 1 << 15;
  static constexpr int narrow_place_bits = 12;
  static constexpr int narrow_run = 1 << narrow_place_bits;

  Index terms = 1;
  Index bins = 1;

  /// Wide entries have 8 bytes, and narrow ones 4.
  [[nodiscard]] bool is_wide() const { return bins > most_narrow_bins; }
  [[nodiscard]] Type entry_type() const { return {false, false, is_wide() ? Exact::u64 : Exact::u32}; }
  [[nodiscard]] int place_bits() const { return is_wide() ? 32 : narrow_place_bits; }

  /// The terms whose sums enter SumTree together. They are at least as many as the bins, since each block
  /// writes a sum for every bin.
  [[nodiscard]] Index block() const {
    const auto rounded = static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(bins)));
    if (is_wide()) return rounded;
    return std::max(std::clamp<Index>(32 * rounded, 2 * Index{narrow_run}, 8 * Index{narrow_run}),
                    8 * rounded);
  }

  [[nodiscard]] Index run() const {
    return is_wide() ? std::min(block(), round_up(terms, Index{narrow_run})) : narrow_run;
  }
  [[nodiscard]] Index runs() const { return ceil_div(terms, run()); }
};

/// Makes the entries that BinSums takes. Rows of weights that have the same bins can share them. A GPU sorts
/// each run, as pyFAI does its pixels, and so needs no atomics to sum it. A CPU adds one term after another.
class BinEntries {
 public:
  explicit BinEntries(const BinOptions& options, const Machine& machine = this_machine());

  [[nodiscard]] Index bytes(Index runs) const { return machine_.is_cpu ? 0 : sort_.bytes(runs); }
  void reserve(const ExecutionSpace& space, Index runs);

  /// Queues the entries of a step that begins with a run. They fill whole runs.
  void operator()(const ExecutionSpace& space, const BinStep& step, void* entries) const;

  [[nodiscard]] std::string describe() const;

 private:
  BinOptions options_;
  Machine machine_;
  BinPlan plan_;
  Sort sort_;
};

}  // namespace crunch
