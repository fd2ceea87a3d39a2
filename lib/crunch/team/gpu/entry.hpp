#pragma once

// What a GPU runs for each team: the functor of a TeamPolicy, or for large scratch a function of its own.

#include <Kokkos_Core.hpp>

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

template <class Kernel>
inline constexpr LaunchBounds bounds_of =
    launch_bounds(Kernel::max_lanes, Kernel::registers, multiprocessor_lanes);

template <class Kernel>
using PolicyOf = Kokkos::TeamPolicy<ExecutionSpace,
                                    Kokkos::LaunchBounds<bounds_of<Kernel>.lanes, bounds_of<Kernel>.teams>>;

template <class Kernel>
struct TeamFunctor {
  Kernel kernel;
  int lanes;

  CRUNCH_INLINE void operator()(const Kokkos::TeamPolicy<ExecutionSpace>::member_type& team) const {
    // Kokkos calls this in a loop over the league, though it makes only one trip.
    kernel(Lanes(team, lanes).opaque(), Scratch(team));
  }
};

template <class Kernel>
concept HasLargeScratch = Kernel::large_scratch;

/// Before version 5.2, a TeamPolicy can't opt in to more than 48 KB.
template <class Kernel, int BoundLanes, int BoundTeams>
__global__ __launch_bounds__(BoundLanes,
                             BoundTeams) void large_scratch_team(const CRUNCH_GRID_CONSTANT Kernel kernel) {
  extern __shared__ int4 team_scratch[];
  const Worker team{static_cast<int>(blockIdx.x), static_cast<int>(gridDim.x)};
  kernel(Lanes(team, static_cast<int>(blockDim.x)).opaque(),
         Scratch(reinterpret_cast<std::byte*>(team_scratch)));
}

}  // namespace crunch::detail
