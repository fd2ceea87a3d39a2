#pragma once

#include "crunch/solve/detail/register_plan.hpp"
#include "crunch/solve/detail/systems.hpp"
#include "crunch/team/gpu/linked.hpp"

namespace crunch::detail {

template <Assume How, class T>
CRUNCH_GPU_CODE void solve_in_registers(const ExecutionSpace& space, const Machine& machine,
                                        const RegisterPlan& plan, const SolveOperands<T>& operands,
                                        const BatchAxes<System::operand_count>& axes);

/// `batch` is one of columns, whose factors are stored.
template <Assume How, class T>
CRUNCH_GPU_CODE void solve_long_columns(const ExecutionSpace& space, const Machine& machine, int n,
                                        const SolveOperands<T>& operands,
                                        const Batch<System::operand_count>& batch);

}  // namespace crunch::detail
