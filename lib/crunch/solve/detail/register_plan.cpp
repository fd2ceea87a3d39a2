#include "crunch/solve/detail/register_plan.hpp"

#include "crunch/team/warp_crews.hpp"

namespace crunch {

std::optional<RegisterPlan> plan_registers(Index n, Assume assume, Index columns, int element_bytes,
                                           const Machine& machine) {
  if (machine.is_cpu || n < 1 || n > warp_lanes || columns > RegisterPlan::run) return std::nullopt;
  // Crews in scratch fill their warps. Only a search for pivots outweighs leaving a third of the lanes idle.
  const int per_warp = warp_lanes / static_cast<int>(n);
  if (!suits_registers(assume, element_bytes) ||
      (assume == Assume::positive && 3 * per_warp * n < Index{2} * warp_lanes))
    return std::nullopt;

  RegisterPlan plan{.n = static_cast<int>(n), .assume = assume, .columns = static_cast<int>(columns)};
  plan.length = plan.n + (assume == Assume::general ? plan.columns : 0);

  // An odd number of packets puts neighbouring rows, and crews, into different banks.
  const int packet = 16 / element_bytes;
  const auto odd_packets = [&](int elements) { return (ceil_div(elements, packet) | 1) * packet; };
  plan.factor_pitch = round_up(plan.length, RegisterPlan::run);
  plan.loaded_pitch = odd_packets(plan.factor_pitch);
  const int sides = assume == Assume::general ? 0 : plan.n * plan.columns;
  const int pitch = odd_packets(plan.n * plan.loaded_pitch + sides);

  // After the matrices comes an outcome for each.
  const Index warps = std::min<Index>(machine.scratch_bytes / (per_warp * (pitch * element_bytes + 1)),
                                      WarpCrews::max_lanes / warp_lanes);
  if (warps == 0) return std::nullopt;
  plan.crews = {Divisor(plan.n), static_cast<int>(warps) * per_warp, pitch};
  return plan;
}

std::string RegisterPlan::describe() const {
  return std::string(assume == Assume::general ? "LU" : "Cholesky") + " in scratch and registers, " +
         std::to_string(crews.count) + " to a team";
}

}  // namespace crunch
