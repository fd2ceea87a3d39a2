#pragma once

#include "crunch/core/outcome.hpp"
#include "crunch/core/strided.hpp"
#include "crunch/solve/detail/cholesky_tensor_plan.hpp"
#include "crunch/solve/detail/register_plan.hpp"
#include "crunch/team/buffer.hpp"
#include "crunch/team/views.hpp"

namespace crunch {

struct CholeskyOptions {
  Index n = 0;
  /// This times the mean of the diagonal is first added to it.
  double ridge = 0;
};

/// The lower `L` with `L Lᴴ = A`, from A's lower triangle, for a batch in f32, f64, c64 or c128. A matrix
/// that is singular but for rounding fails as `ill_conditioned`.
template <class T>
class Cholesky {
 public:
  explicit Cholesky(const CholeskyOptions& options, const Machine& machine = this_machine());

  /// What `reserve` allocates. Only large matrices need any.
  [[nodiscard]] Index bytes(Index items) const;
  void reserve(const ExecutionSpace& space, Index items);

  /// Queues the factorisations. `outcomes` has the batch shape. The upper triangle of `l` becomes zero.
  void operator()(const ExecutionSpace& space, const Strided<const T>& a, const Strided<T>& l,
                  const Strided<Outcome>& outcomes) const;

  /// The same, with Views for any of the arrays.
  template <class... Operands>
    requires WithViews<Operands...>
  void operator()(const ExecutionSpace& space, const Operands&... operands) const {
    (*this)(space, detail::unviewed(operands)...);
  }

  [[nodiscard]] std::string describe() const {
    if (on_tensor_cores_) return "Cholesky in memory, by panels, tensor cores in double";
    return in_registers_ ? in_registers_->describe() : plan_.describe();
  }

 private:
  double ridge_;
  Machine machine_;
  FactorPlan plan_;
  /// Either of these takes the place of `plan_`.
  std::optional<RegisterPlan> in_registers_;
  std::optional<detail::cholesky_kernels::TensorPlan> on_tensor_cores_;
  Buffer<T> work_;
};

}  // namespace crunch
