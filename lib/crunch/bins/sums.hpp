#pragma once

#include "crunch/bins/entries.hpp"
#include "crunch/blas/detail/sum_tree.hpp"

namespace crunch {

/// A part of the rows of weights, in the device's memory.
struct WeightStep {
  /// Dense, `[items, terms]`.
  const void* weights = nullptr;
  Index items = 1;
  Index terms = 0;
  /// The place of its first term in the whole row.
  Index first = 0;
  /// From BinEntries on the same machine, for the same terms.
  const void* entries = nullptr;
};

/// NumPy's `bincount` or `histogram` with weights of f32 or f64, for rows that share their bins. Every
/// addition is in double, in an order that the plan and the bins fix.
class BinSums {
 public:
  BinSums(const BinPlan& plan, Type weights, const Machine& machine = this_machine());

  [[nodiscard]] Index bytes(Index items, Index terms_per_step) const;
  void reserve(const ExecutionSpace& space, Index items, Index terms_per_step);

  /// Queues one step. Steps arrive in order, and each begins at a multiple of the plan's `block()`. The one
  /// with the last term writes `out`, which is dense, `[items, bins]`.
  void operator()(const ExecutionSpace& space, const WeightStep& step, double* out) const;

  [[nodiscard]] std::span<std::byte> carry(Index items) const { return tree_.carry(items); }
  /// For processes that share the rows.
  [[nodiscard]] SumTree& tree() { return tree_; }

  [[nodiscard]] std::string describe() const;

 private:
  [[nodiscard]] Index head_count(Index items, Index terms_per_step) const;

  BinPlan plan_;
  Type weights_;
  Machine machine_;
  SumTree tree_;
  Buffer<double> heads_;
};

}  // namespace crunch
