#pragma once

#include "engine/graph/drafts.hpp"

namespace crunch::graph {

/// Finds the calls that one pass after another would compute again. A pass's *level* is the number of passes
/// that must run before it, one after another.
///
/// Each step of `x = x - mean(x, axis=0)` keeps its mean. If no x were kept as well, step n would begin at
/// the input, and repeat all steps before it.
class Repeats {
 public:
  explicit Repeats(const Drafter& drafter) : drafter_(drafter), first_levels_(drafter.is_kept.size()) {}

  /// Takes note of a pass that is settled.
  void note(const Pass& pass, int level);

  /// Of the calls that `pass` shares with passes of lower levels, the last ones: if they are small, or end a
  /// chain that has been repeated often enough.
  [[nodiscard]] Calls worth_keeping(const Pass& pass, int level) const;

 private:
  const Drafter& drafter_;
  /// For each call: the lowest level of the passes that compute it.
  std::vector<std::optional<int>> first_levels_;
};

}  // namespace crunch::graph
