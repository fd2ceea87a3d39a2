#pragma once

#include "crunch/team/machine.hpp"
#include "crunch/team/space.hpp"
#include "crunch/team/tiles.hpp"

namespace crunch {

/// Hides where `value` came from. The compiler otherwise computes every address that follows from it once,
/// ahead of a loop, and then spills them.
CRUNCH_INLINE int opaque(int value) {
#ifdef __CUDA_ARCH__
  asm volatile("" : "+r"(value));
#endif
  return value;
}

namespace detail {

/// `team->team_barrier()`, for a Team of the host.
void host_team_barrier(const void* team);

}  // namespace detail

/// The lanes of one team. A team routine is a series of phases, each run by all lanes.
///
/// On a GPU a lane is a thread, and the team must have exactly `count` of them. On the host a thread plays
/// the lanes in turn, so that both run the same index arithmetic.
class Lanes {
 public:
  /// A team without a handle from Kokkos: one thread of the host, or a GPU's block of `count` by one threads.
  CRUNCH_INLINE Lanes(const Worker& team, int count, LaneOrder order = LaneOrder::forward)
      : team_(team), end_(count), count_(count), order_(order) {
#if CRUNCH_ON_DEVICE
    rank_ = static_cast<int>(threadIdx.x);
#endif
  }

  template <TeamHandle Handle>
  CRUNCH_INLINE Lanes(const Handle& team, int count, LaneOrder order = LaneOrder::forward)
      : Lanes(Worker{team.league_rank(), team.league_size()}, count, order) {
#if CRUNCH_ON_DEVICE
    rank_ = team.team_rank();
#else
    // Each thread plays whole warps, so that a shuffle stays within it.
    const int played = round_up(ceil_div(count, team.team_size()), warp_lanes);
    rank_ = team.team_rank() * played;
    end_ = std::min(rank_ + played, count);
    if (team.team_size() > 1) host_threads_ = &team;
#endif
  }

  [[nodiscard]] CRUNCH_INLINE int count() const { return count_; }

  /// This team, among those of the launch.
  [[nodiscard]] CRUNCH_INLINE Worker team() const { return team_; }

  /// Calls `body(lane)` for each lane, with no barrier: for work that no other lane waits for.
  template <class Body>
  CRUNCH_INLINE void each(const Body& body) const {
#if CRUNCH_ON_DEVICE
    body(Worker{rank_, count_});
#else
    for (int turn = rank_; turn < end_; ++turn) {
      body(Worker{order_ == LaneOrder::forward ? turn : rank_ + end_ - 1 - turn, count_});
    }
#endif
  }

  /// Calls `body(lane)` for each lane, and waits for them all.
  template <class Body>
  CRUNCH_INLINE void phase(const Body& body) const {
    each(body);
    barrier();
  }

  CRUNCH_INLINE void barrier() const {
#if CRUNCH_ON_DEVICE
    // A team is always a whole block, but the compiler can't tell. The branch keeps it from moving loads of
    // tables ahead of the barrier, and then spilling them.
    if (blockDim.z == 1) {
      __syncthreads();
    } else {
      __threadfence_block();
    }
#else
    if constexpr (!on_gpu && !is_serial) {
      if (host_threads_ != nullptr) detail::host_team_barrier(host_threads_);
    }
#endif
  }

  /// The same lanes, with the origin of their ranks hidden.
  [[nodiscard]] CRUNCH_INLINE Lanes opaque() const {
    Lanes lanes = *this;
    lanes.rank_ = crunch::opaque(rank_);
    return lanes;
  }

 private:
  Worker team_;
  /// A GPU's thread is the lane `rank_`. A thread of the host plays those from there to `end_`.
  int rank_ = 0;
  [[maybe_unused]] int end_;
  int count_;
  [[maybe_unused]] LaneOrder order_;
  /// Null unless the team is several threads of the host, which only a caller's own TeamPolicy can make it.
  [[maybe_unused]] const void* host_threads_ = nullptr;
};

/// A value that each lane keeps from phase to phase: registers on a GPU, an array on the host.
template <class T, int MaxLanes = max_team_lanes>
class Private {
 public:
  CRUNCH_INLINE T& operator[](const Worker& lane) { return values_[CRUNCH_ON_DEVICE ? 0 : lane.rank]; }

 private:
  T values_[CRUNCH_ON_DEVICE ? 1 : MaxLanes];
};

}  // namespace crunch
