#pragma once

#include "crunch/core/outcome.hpp"
#include "crunch/core/strided.hpp"
#include "crunch/solve/detail/register_plan.hpp"
#include "crunch/team/buffer.hpp"
#include "crunch/team/views.hpp"

namespace crunch {

struct SolveOptions {
  Index n = 0;
  /// Of B and X. A vector is one column.
  Index columns = 1;
  /// `positive` reads A's lower triangle alone.
  Assume assume = Assume::general;
  /// This times the mean of A's diagonal is first added to it.
  double ridge = 0;
};

/// `X` with `A X = B`, for a batch in f32, f64, c64 or c128. A system whose X would have no correct digit
/// fails as `ill_conditioned`.
template <class T>
class Solve {
 public:
  explicit Solve(const SolveOptions& options, const Machine& machine = this_machine());

  /// What `reserve` allocates, for calls with up to `items` systems that have `matrices` distinct A.
  [[nodiscard]] Index bytes(Index items, Index matrices) const;
  void reserve(const ExecutionSpace& space, Index items, Index matrices);

  /// Queues the solutions. The arrays have the batch shape of `x`, which is the shape of `outcomes`, with a
  /// stride of zero where one is broadcast. A broadcast A is factored once, to the same bits.
  void operator()(const ExecutionSpace& space, const Strided<const T>& a, const Strided<const T>& b,
                  const Strided<T>& x, const Strided<Outcome>& outcomes) const;

  /// The same, with Views for any of the arrays.
  template <class... Operands>
    requires WithViews<Operands...>
  void operator()(const ExecutionSpace& space, const Operands&... operands) const {
    (*this)(space, detail::unviewed(operands)...);
  }

  [[nodiscard]] std::string describe() const {
    return in_registers_ ? in_registers_->describe() : (fused_.in_scratch ? fused_ : alone_).describe();
  }

 private:
  [[nodiscard]] Index stored_factors(Index items, Index matrices) const;
  /// For each of them.
  [[nodiscard]] Index work_elements() const;

  SolveOptions options_;
  Machine machine_;
  /// With the right-hand sides in the same kernel, and without.
  FactorPlan fused_;
  FactorPlan alone_;
  /// It takes the place of `fused_`, and has crews of the same size.
  std::optional<RegisterPlan> in_registers_;
  Buffer<T> factors_;
  Buffer<T> work_;
  Buffer<Outcome> factor_outcomes_;
};

}  // namespace crunch
