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

/// Launch bounds that give a lane its registers. They claim one or two large teams rather than many small
/// ones, because Kokkos refuses a launch unless the scratch of all those teams fits a multiprocessor.
template <class Kernel>
struct RegisterLimit {
  static constexpr int register_file = 65536;
  static constexpr int resident_lanes =
      Kernel::max_lanes * std::clamp(register_file / (Kernel::max_lanes * Kernel::registers), 1, 16);
  static constexpr int teams = ceil_div(resident_lanes, 1024);
  using Bounds = Kokkos::LaunchBounds<round_up(resident_lanes / teams, warp_lanes), teams>;
};

}  // namespace detail

/// Queues `kernel(lanes, scratch)` for each team. The kernel states the most lanes that it is launched
/// with, `max_lanes`, and the `registers` that each may use.
template <class Kernel>
void launch_teams(const char* label, const ExecutionSpace& space, const Launch& launch,
                  const Kernel& kernel) {
  using Policy = Kokkos::TeamPolicy<ExecutionSpace, typename detail::RegisterLimit<Kernel>::Bounds>;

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
