#pragma once

#include "crunch/arrays/any_array.hpp"
#include "crunch/arrays/chain.hpp"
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

/// The same for terms that a chain computes on the way. Its operands have the part's shape, of any rank, and
/// any strides.
struct ChainedStep {
  std::vector<AnyArray> operands;
  /// The axis of that shape that is reduced.
  int axis = 0;
  Index first = 0;
};

/// NumPy's `sum`, `prod`, `min`, `max`, `argmin` or `argmax` along one axis. NaN counts as the least and the
/// greatest value, and of equal values the first wins. An item is one element of the result. A floating
/// product is taken in double precision.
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

  /// The same in one kernel with `chain`, whose result has the options' type. It gives the same bits.
  void operator()(const ExecutionSpace& space, const Chain& chain, const ChainedStep& step, void* out) const;

  /// The device memory that holds the running results between two steps.
  [[nodiscard]] std::span<std::byte> carry(Index items) const;

  /// For processes that share the sum. An exact sum travels as four doubles, which each hold 16 of its bits.
  [[nodiscard]] SumTree& tree() { return tree_; }

  [[nodiscard]] std::string describe() const;

 private:
  /// A step, and where its terms come from.
  struct Terms;

  /// The doubles that hold the product or the best of each block, the best of each block of those, and so on.
  [[nodiscard]] Index candidate_doubles(Index items, Index terms_per_step) const;
  /// The doubles that hold the product or the best of the steps so far.
  [[nodiscard]] Index leader_doubles(Index items) const;

  void run(const ExecutionSpace& space, const Terms& terms, void* out) const;
  template <class Reducer>
  void sum(const ExecutionSpace& space, const Terms& terms, void* out) const;
  template <class T>
  void multiply(const ExecutionSpace& space, const Terms& terms, void* out) const;
  template <class R>
  void find(const ExecutionSpace& space, const Terms& terms, void* out) const;

  ReduceOptions options_;
  Machine machine_;
  ReducePlan plan_;
  /// It has no blocks unless this is a sum.
  SumTree tree_;
  Buffer<double> candidates_;
  Buffer<double> leaders_;
};

}  // namespace crunch
