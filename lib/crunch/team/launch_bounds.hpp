#pragma once

#include <algorithm>

#include "crunch/team/machine.hpp"

namespace crunch {

/// CUDA's launch bounds: a multiprocessor must be able to hold so many teams of so many lanes.
struct LaunchBounds {
  int lanes;
  int teams;
};

/// Bounds that leave each lane its `registers`, for teams of up to `max_lanes`.
///
/// Kokkos refuses a launch unless the scratch of all the teams that they claim fits a multiprocessor. So they
/// claim one large team rather than many small ones, and a second only where that one would pass 1024 lanes
/// and two may both take all of `Machine::scratch_bytes`.
[[nodiscard]] constexpr LaunchBounds launch_bounds(int max_lanes, int registers,
                                                   Index multiprocessor_scratch_bytes) {
  constexpr int register_file = 65536;
  constexpr int largest_team = 1024;
  const int resident_lanes = max_lanes * std::clamp(register_file / (max_lanes * registers), 1, 16);
  const bool two_fit = multiprocessor_scratch_bytes >= Index{2} * ordinary_team_bytes;
  const int teams = two_fit && resident_lanes > largest_team ? 2 : 1;
  return {std::min(round_up(resident_lanes / teams, warp_lanes), largest_team), teams};
}

}  // namespace crunch
