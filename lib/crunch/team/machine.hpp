#pragma once

#include "crunch/core/scalar.hpp"

namespace crunch {

/// The order in which a host thread plays the lanes of a phase. A result that depends on it has a race.
enum class LaneOrder { forward, reverse };

inline constexpr int warp_lanes = 32;
inline constexpr int max_team_lanes = 512;

/// The least that a GPU reads or writes of global memory at once.
inline constexpr int sector_bytes = 32;

/// The scratch that every GPU offers a team of `max_team_lanes`, and that compile-time plans count on.
inline constexpr int portable_scratch_bytes = 40 * 1000;

/// What the planners know of the hardware.
struct Machine {
  /// A CPU: a team is one lane that computes on SIMD packs. Otherwise it is many lanes of scalars.
  bool vectorised = false;
  Index scratch_bytes = portable_scratch_bytes;
  LaneOrder lane_order = LaneOrder::forward;
};

/// The machine behind the execution space. `Machine{}` is a GPU, and on a host back end it runs the
/// GPU's kernels, lane by lane.
[[nodiscard]] Machine this_machine();

}  // namespace crunch
