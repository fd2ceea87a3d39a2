#pragma once

#include "crunch/solve/detail/cholesky_tensor_plan.hpp"
#include "crunch/solve/detail/factors.hpp"
#include "crunch/solve/detail/register_plan.hpp"
#include "crunch/team/detail/batch.hpp"
#include "crunch/team/gpu/linked.hpp"

namespace crunch::detail::cholesky_kernels {

enum Operand { matrix, factor, outcome, number, operand_count };

template <class T>
struct CholeskyWork {
  FactorPlan plan;
  double ridge;
  const T* a;
  T* l;
  Outcome* outcomes;
  T* work;
  MatrixWalk a_walk;
  MatrixWalk l_walk;
  Batch<operand_count> batch;

  /// Stores the factor whose lower triangle is `lower(i, j)`.
  template <class Lower>
  CRUNCH_INLINE void store(const Worker& lane, const Offsets<operand_count>& at, Outcome verdict,
                           const Lower& lower) const {
    const bool failed = verdict == Outcome::failed;
    const T elsewhere = failed ? not_a_number<T>() : T{};
    l_walk.store(lane, {plan.n, plan.n}, l + at[factor],
                 [&](int i, int j) CRUNCH_INLINED { return failed || j > i ? elsewhere : lower(i, j); });
  }
};

template <class T>
CRUNCH_GPU_CODE void launch_in_registers(const ExecutionSpace& space, const Machine& machine,
                                         const RegisterPlan& plan, const CholeskyWork<T>& all);

template <class T>
CRUNCH_GPU_CODE void launch_on_tensor_cores(const ExecutionSpace& space, const Machine& machine,
                                            const TensorPlan& plan, const CholeskyWork<T>& all);

}  // namespace crunch::detail::cholesky_kernels
