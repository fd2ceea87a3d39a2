#pragma once

// The function that a GPU runs for each team. A TeamPolicy could launch it too, but nvcc compiles that one's
// code anew for every kernel, and before Kokkos 5.2 it can't opt in to more than 48 KB of scratch.

#include "crunch/team/gpu/launch_bounds.hpp"
#include "crunch/team/lanes.hpp"
#include "crunch/team/scratch.hpp"

namespace crunch::detail {

/// The threads that a multiprocessor holds, on the card that this build is for.
#if defined(KOKKOS_ARCH_TURING75)
inline constexpr int multiprocessor_lanes = 1024;
#elif defined(KOKKOS_ARCH_VOLTA) || defined(KOKKOS_ARCH_AMPERE80) || defined(KOKKOS_ARCH_HOPPER) || \
    defined(KOKKOS_ARCH_BLACKWELL100) || defined(KOKKOS_ARCH_BLACKWELL103)
inline constexpr int multiprocessor_lanes = 2048;
#elif defined(KOKKOS_ARCH_PASCAL) || defined(KOKKOS_ARCH_MAXWELL)
// They hold more, but not the scratch of two teams.
inline constexpr int multiprocessor_lanes = 1024;
#else
inline constexpr int multiprocessor_lanes = 1536;
#endif

#if defined(KOKKOS_ARCH_PASCAL) || defined(KOKKOS_ARCH_MAXWELL)
#define CRUNCH_GRID_CONSTANT
#else
#define CRUNCH_GRID_CONSTANT __grid_constant__
#endif

template <class Kernel, int BoundLanes, int BoundTeams>
__global__ __launch_bounds__(BoundLanes, BoundTeams) void run_team(const CRUNCH_GRID_CONSTANT Kernel kernel) {
  extern __shared__ int4 team_scratch[];
  const Worker team{static_cast<int>(blockIdx.x), static_cast<int>(gridDim.x)};
  kernel(Lanes(team, static_cast<int>(blockDim.x)).opaque(),
         Scratch(reinterpret_cast<std::byte*>(team_scratch)));
}

}  // namespace crunch::detail
