#include "crunch/solve/detail/cholesky_tensor_plan.hpp"

#include "crunch/team/detail/instructions/tensor_cores.hpp"

namespace crunch::detail::cholesky_kernels {

std::optional<TensorPlan> plan_tensor_cores(Index n, int element_bytes, const Machine& machine) {
  constexpr Index least_order = 73;
  if (!has_fast_tensor_cores(machine) || n < least_order) return std::nullopt;
  TensorPlan plan{.strips = static_cast<int>(ceil_div(n, Index{TensorPlan::side}))};
  const Index bytes = plan.scratch_elements() * element_bytes;
  if (bytes > machine.large_scratch_bytes) return std::nullopt;
  // Small teams wait least for their first warp. But where scratch holds only a few, they share all the warps
  // for which a multiprocessor has registers.
  constexpr Index resident_warps = 16;
  const Index least_warps = plan.strips <= 6 ? 2 : 4;
  const Index warps = std::max(least_warps, resident_warps / (machine.multiprocessor_scratch_bytes / bytes));
  plan.lanes = std::min(static_cast<int>(warps) * warp_lanes, int{TensorPlan::max_lanes});
  return plan;
}

}  // namespace crunch::detail::cholesky_kernels
