#include "crunch/solve/factor_plan.hpp"

namespace crunch {

FactorPlan plan_factor(Index n, Assume assume, Index columns, int element_bytes, const Machine& machine) {
  // The pivot search needs a little scratch of its own.
  constexpr Index reserved_bytes = 2048;
  constexpr Index largest_without_panels = 32;
  const Index elements =
      assume == Assume::general ? n * ((n + columns) | 1) : (triangle_size(n) + n * columns) | 1;
  const bool in_scratch = elements * element_bytes + reserved_bytes <= machine.scratch_bytes;
  const int lanes = machine.vectorised ? 1 : static_cast<int>(std::clamp<Index>(n, 1, Crews::max_lanes));
  const bool large = elements * element_bytes + reserved_bytes > portable_scratch_bytes ||
                     (assume == Assume::positive && n > largest_without_panels);
  return {static_cast<int>(n),
          assume,
          in_scratch ? static_cast<int>(columns) : 0,
          in_scratch,
          plan_crews(lanes, in_scratch ? elements : 0, element_bytes, machine),
          large};
}

std::string FactorPlan::describe() const {
  return std::string(assume == Assume::general ? "LU" : "Cholesky") +
         (in_scratch ? " in scratch, " : " in memory, ") + std::to_string(crews.count) + " to a team";
}

}  // namespace crunch
