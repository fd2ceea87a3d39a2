#pragma once

#include "crunch/team/faults.hpp"
#include "crunch/team/lanes.hpp"
#include "crunch/team/scratch.hpp"

#ifdef KOKKOS_ENABLE_CUDA
#include "crunch/team/gpu/entry.hpp"
#endif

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

/// A kernel behind a pointer, so that one launcher serves all the kernels of a CPU.
struct CpuKernel {
  const void* kernel;
  void (*run)(const void* kernel, const Lanes& lanes, Scratch scratch);
};

void launch_cpu_teams(const char* label, const ExecutionSpace& space, const Launch& launch, CpuKernel kernel);

/// Throws SystemError if the GPU has refused the last launch.
void require_launched(const char* label);

/// Queues `entry(*kernel)` on the stream of `space`.
void launch_with_large_scratch(const char* label, const ExecutionSpace& space, const Launch& launch,
                               const void* entry, const void* kernel);

#ifdef KOKKOS_ENABLE_CUDA
template <class Kernel>
void launch_by_policy(const char* label, const ExecutionSpace& space, const Launch& launch,
                      const Kernel& kernel) {
  try {
    // A light-weight functor travels as a kernel argument; through constant memory each launch would
    // wait for the one before.
    auto policy =
        Kokkos::Experimental::require(PolicyOf<Kernel>(space, static_cast<int>(launch.teams), launch.lanes),
                                      Kokkos::Experimental::WorkItemProperty::HintLightWeight);
    policy.set_scratch_size(Scratch::level, Kokkos::PerTeam(launch.scratch_bytes + Scratch::slack));
    Kokkos::parallel_for(label, policy, TeamFunctor<Kernel>{kernel, launch.lanes});
  } catch (const std::runtime_error& error) {
    refuse(label, launch, error.what());
  }
  require_launched(label);
}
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
#ifdef KOKKOS_ENABLE_CUDA
  if constexpr (detail::HasLargeScratch<Kernel>) {
    constexpr LaunchBounds bounds = detail::bounds_of<Kernel>;
    void (*const entry)(Kernel) = detail::large_scratch_team<Kernel, bounds.lanes, bounds.teams>;
    detail::launch_with_large_scratch(label, space, launch, reinterpret_cast<const void*>(entry), &kernel);
  } else {
    detail::launch_by_policy(label, space, launch, kernel);
  }
#else
  const auto run = [](const void* erased, const Lanes& lanes, Scratch scratch) {
    // A copy, which the compiler knows that the kernel's stores leave alone.
    (*static_cast<const Kernel*>(erased))(Lanes(lanes), scratch);
  };
  detail::launch_cpu_teams(label, space, launch, {&kernel, run});
#endif
}

}  // namespace crunch
