#pragma once

#include "crunch/team/lanes.hpp"
#include "crunch/team/scratch.hpp"

namespace crunch {

struct Launch {
  Index teams = 0;
  int lanes = 1;
  int scratch_bytes = 0;
  LaneOrder lane_order = LaneOrder::forward;
};

namespace detail {

template <class Kernel>
struct TeamFunctor {
  Kernel kernel;
  int lanes;
  LaneOrder order;

  CRUNCH_INLINE void operator()(const Team& team) const {
    // Kokkos calls this in a loop over the league, though it makes only one trip.
    kernel(Lanes(team, lanes, order).opaque(), Scratch(team));
  }
};

}  // namespace detail

/// Queues `kernel(lanes, scratch)` for each team. The kernel states the most lanes that it is launched
/// with, `max_lanes`, and the `registers` that each may use.
template <class Kernel>
void launch_teams(const char* label, const ExecutionSpace& space, const Launch& launch,
                  const Kernel& kernel) {
  constexpr int register_file = 65536;
  constexpr int resident_teams = std::clamp(register_file / (Kernel::max_lanes * Kernel::registers), 1, 16);
  using Policy = Kokkos::TeamPolicy<ExecutionSpace, Kokkos::LaunchBounds<Kernel::max_lanes, resident_teams>>;

  if (launch.teams == 0) return;
  // A light-weight functor travels as a kernel argument; through constant memory each launch would
  // wait for the one before.
  auto policy =
      Kokkos::Experimental::require(Policy(space, static_cast<int>(launch.teams), on_gpu ? launch.lanes : 1),
                                    Kokkos::Experimental::WorkItemProperty::HintLightWeight);
  policy.set_scratch_size(Scratch::level, Kokkos::PerTeam(launch.scratch_bytes + Scratch::slack));
  Kokkos::parallel_for(label, policy, detail::TeamFunctor<Kernel>{kernel, launch.lanes, launch.lane_order});
}

}  // namespace crunch
