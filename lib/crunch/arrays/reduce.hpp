#pragma once

#include "crunch/arrays/reduce_plan.hpp"
#include "crunch/blas/detail/sum_tree.hpp"
#include "crunch/team/machine.hpp"

namespace crunch {

/// A dense part `(outer, terms, inner)` of the array that is reduced.
struct ReduceStep {
  const void* data = nullptr;
  Index outer = 1;
  Index terms = 0;
  Index inner = 1;
  /// The place of its first term in the whole axis.
  Index first = 0;
};

/// NumPy's `sum`, `min`, `max`, `argmin` or `argmax` along one axis. NaN counts as the least and the greatest
/// value, and of equal values the first wins. An item is one element of the result.
class Reduce {
 public:
  explicit Reduce(const ReduceOptions& options, const Machine& machine = this_machine());

  /// What `reserve` allocates. Only an axis that is longer than a block needs any.
  [[nodiscard]] Index bytes(Index items, Index terms_per_step) const;
  void reserve(const ExecutionSpace& space, Index items, Index terms_per_step);

  /// Queues one step. Steps arrive in order, and each begins at a multiple of the plan's `block()`. The one
  /// with the last term writes `out`, which is dense, and has the shape `(outer, inner)` and the
  /// `result_type()`.
  void operator()(const ExecutionSpace& space, const ReduceStep& step, void* out) const;

  /// The device memory that holds the running results between two steps.
  [[nodiscard]] std::span<std::byte> carry(Index items) const;

  /// For processes that share the sum.
  [[nodiscard]] SumTree& tree() { return tree_; }

  [[nodiscard]] std::string describe() const;

 private:
  /// The doubles that hold the best of each block, of each block of those, and so on.
  [[nodiscard]] Index candidate_doubles(Index items, Index terms_per_step) const;
  [[nodiscard]] Index leader_doubles(Index items) const;

  template <class R>
  void sum(const ExecutionSpace& space, const ReduceStep& step, R* out) const;
  template <class R>
  void find(const ExecutionSpace& space, const ReduceStep& step, void* out) const;

  ReduceOptions options_;
  Machine machine_;
  ReducePlan plan_;
  /// It has no blocks unless this is a sum.
  SumTree tree_;
  Buffer<double> candidates_;
  Buffer<double> leaders_;
};

}  // namespace crunch
