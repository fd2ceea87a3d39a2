#pragma once

#include "crunch/team/faults.hpp"
#include "crunch/team/lanes.hpp"
#include "crunch/team/launch_bounds.hpp"
#include "crunch/team/scratch.hpp"

namespace crunch {

struct Launch {
  Index teams = 0;
  int lanes = 1;
  int scratch_bytes = 0;
  LaneOrder lane_order = LaneOrder::forward;
};

namespace detail {

/// Throws the SystemError for a launch that can't be made.
[[noreturn]] void refuse(const char* label, const Launch& launch, const char* reason);

/// Refuses sizes that no back end takes.
void require_valid(const char* label, const Launch& launch);

/// A kernel behind a pointer, so that one launcher serves all the kernels of the host.
struct HostKernel {
  const void* kernel;
  void (*run)(const void* kernel, const Lanes& lanes, Scratch scratch);
};

void launch_on_host(const char* label, const ExecutionSpace& space, const Launch& launch, HostKernel kernel);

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

template <class Kernel>
inline constexpr LaunchBounds bounds_of =
    launch_bounds(Kernel::max_lanes, Kernel::registers, multiprocessor_lanes);

template <class Kernel>
struct TeamFunctor {
  Kernel kernel;
  int lanes;

  CRUNCH_INLINE void operator()(const Team& team) const {
    // Kokkos calls this in a loop over the league, though it makes only one trip.
    kernel(Lanes(team, lanes).opaque(), Scratch(team));
  }
};

template <class Kernel>
void launch_by_policy(const char* label, const ExecutionSpace& space, const Launch& launch,
                      const Kernel& kernel) {
  using Bounds = Kokkos::LaunchBounds<bounds_of<Kernel>.lanes, bounds_of<Kernel>.teams>;
  using Policy = Kokkos::TeamPolicy<ExecutionSpace, Bounds>;
  try {
    // A light-weight functor travels as a kernel argument; through constant memory each launch would
    // wait for the one before.
    auto policy = Kokkos::Experimental::require(Policy(space, static_cast<int>(launch.teams), launch.lanes),
                                                Kokkos::Experimental::WorkItemProperty::HintLightWeight);
    policy.set_scratch_size(Scratch::level, Kokkos::PerTeam(launch.scratch_bytes + Scratch::slack));
    Kokkos::parallel_for(label, policy, TeamFunctor<Kernel>{kernel, launch.lanes});
  } catch (const std::runtime_error& error) {
    refuse(label, launch, error.what());
  }
  require_launched(label);
}

#ifdef KOKKOS_ENABLE_CUDA

template <class Kernel>
concept HasLargeScratch = Kernel::large_scratch;

#if defined(KOKKOS_ARCH_PASCAL) || defined(KOKKOS_ARCH_MAXWELL)
#define CRUNCH_GRID_CONSTANT
#else
#define CRUNCH_GRID_CONSTANT __grid_constant__
#endif

/// Before version 5.2, a TeamPolicy can't opt in to more than 48 KB.
template <class Kernel, int BoundLanes, int BoundTeams>
__global__ __launch_bounds__(BoundLanes,
                             BoundTeams) void large_scratch_teams(const CRUNCH_GRID_CONSTANT Kernel kernel) {
  extern __shared__ int4 large_scratch[];
  const Worker team{static_cast<int>(blockIdx.x), static_cast<int>(gridDim.x)};
  kernel(Lanes(team, static_cast<int>(blockDim.x)).opaque(),
         Scratch(reinterpret_cast<std::byte*>(large_scratch)));
}

/// Queues `function(*kernel)` on the stream of `space`.
void launch_on_stream(const char* label, const ExecutionSpace& space, const Launch& launch,
                      const void* function, const void* kernel);

#endif

}  // namespace detail

/// Queues `kernel(lanes, scratch)` for each team, or throws SystemError. Teams run in any order and at once,
/// on a CPU too.
///
/// The kernel states the most lanes that it is launched with, `max_lanes`, and the `registers` that each may
/// use. It may take `Machine::scratch_bytes`, or with `static constexpr bool large_scratch = true` all of
/// `Machine::large_scratch_bytes`.
template <class Kernel>
void launch_teams(const char* label, const ExecutionSpace& space, const Launch& launch,
                  const Kernel& kernel) {
  if (launch.teams == 0) return;
  detail::require_valid(label, launch);
  if constexpr (!on_gpu) {
    const auto run = [](const void* erased, const Lanes& lanes, Scratch scratch) {
      // A copy, which the compiler knows that the kernel's stores leave alone.
      (*static_cast<const Kernel*>(erased))(Lanes(lanes), scratch);
    };
    detail::launch_on_host(label, space, launch, {&kernel, run});
#ifdef KOKKOS_ENABLE_CUDA
  } else if constexpr (detail::HasLargeScratch<Kernel>) {
    constexpr LaunchBounds bounds = detail::bounds_of<Kernel>;
    void (*const function)(Kernel) = detail::large_scratch_teams<Kernel, bounds.lanes, bounds.teams>;
    detail::launch_on_stream(label, space, launch, reinterpret_cast<const void*>(function), &kernel);
#endif
  } else {
    detail::launch_by_policy(label, space, launch, kernel);
  }
}

}  // namespace crunch
