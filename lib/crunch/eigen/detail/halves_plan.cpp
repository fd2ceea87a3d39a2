#include "crunch/eigen/detail/in_halves.hpp"
#include "crunch/eigen/detail/plan.hpp"
#include "crunch/team/detail/instructions/tensor_cores.hpp"

namespace crunch::eigen {

std::optional<HalvesPlan> plan_halves(Index order, int element_bytes, const Machine& machine) {
  constexpr Index least_order = 48;
  if (order < least_order || order > largest_gpu_order || !has_fast_tensor_cores(machine) ||
      machine.scratch_bytes < portable_scratch_bytes)
    return std::nullopt;
  const auto n = static_cast<int>(order);
  // A multiprocessor holds few matrices, whose lanes must keep it busy. More only lengthen the serial sums.
  constexpr int lane_bytes = 320;
  const int lanes = std::min(n * n * element_bytes / lane_bytes, int{max_team_lanes});
  HalvesPlan plan{n, machine, std::max(lanes / round_up(n, warp_lanes), 1)};
  plan.in_scratch = (plan.vector_elements() + n * (n | 1)) * element_bytes <= machine.large_scratch_bytes;
  return plan;
}

std::string HalvesPlan::describe() const {
  return std::string("divide and conquer, after a reduction in ") + (in_scratch ? "scratch" : "memory");
}

}  // namespace crunch::eigen
