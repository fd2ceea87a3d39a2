#pragma once

#include <algorithm>

#include "crunch/team/machine.hpp"

namespace crunch {

/// CUDA's launch bounds: a multiprocessor must be able to hold so many teams of so many lanes.
struct LaunchBounds {
  int lanes;
  int teams;
};

/// Bounds that leave each lane its `registers`, for teams of up to `max_lanes`, on a card whose
/// multiprocessors hold `multiprocessor_lanes`. The compiler ignores bounds that claim more than that.
///
/// They claim one large team rather than many small ones, and a second only where that one would pass 1024
/// lanes. Every card that holds more than 1024 lanes also has the ordinary scratch of two teams.
[[nodiscard]] constexpr LaunchBounds launch_bounds(int max_lanes, int registers, int multiprocessor_lanes) {
  constexpr int register_file = 65536;
  constexpr int largest_team = 1024;
  const int resident_lanes =
      std::min(max_lanes * std::clamp(register_file / (max_lanes * registers), 1, 16), multiprocessor_lanes);
  const int teams = resident_lanes > largest_team ? 2 : 1;
  return {round_up(resident_lanes / teams, warp_lanes), teams};
}

}  // namespace crunch
