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

/// The scratch of a CUDA team, unless its launch opts in to more.
inline constexpr int ordinary_team_bytes = 48 * 1024;

/// What the planners know of the hardware.
struct Machine {
  /// On a CPU, a team is one lane that computes on SIMD packs. On a GPU, it is many lanes of scalars.
  bool is_cpu = false;
  /// What planners give a team. It leaves room for other teams, and a TeamPolicy can request it too.
  Index scratch_bytes = portable_scratch_bytes;
  LaneOrder lane_order = LaneOrder::forward;
  /// The most that `launch_teams` can give a team.
  Index large_scratch_bytes = scratch_bytes;
  /// For all the teams that run side by side on one multiprocessor of a GPU.
  Index multiprocessor_scratch_bytes = Index{228} << 10;
  /// The host threads that run a launch. It may size work space, but must never change the order of a sum.
  int threads = 1;

  /// The machine to plan for where a few large teams are faster than many small ones.
  [[nodiscard]] constexpr Machine with_large_scratch() const {
    Machine machine = *this;
    machine.scratch_bytes = large_scratch_bytes;
    return machine;
  }
};

/// A CUDA card with so much shared memory for a block that opts in, and for a multiprocessor.
[[nodiscard]] constexpr Machine cuda_machine(Index block_bytes, Index multiprocessor_bytes) {
  // Kokkos keeps a double for each thread and three more, and a policy requests 16 bytes for alignment.
  constexpr int reserved_bytes = (max_team_lanes + 3) * 8 + 16;
  return {.scratch_bytes = ordinary_team_bytes - reserved_bytes,
          .large_scratch_bytes = block_bytes,
          .multiprocessor_scratch_bytes = multiprocessor_bytes};
}

/// The machine behind the execution space. `Machine{}` is a GPU, whose team routines a CPU runs lane by
/// lane.
[[nodiscard]] Machine this_machine();

}  // namespace crunch
