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

/// The lanes of one team. A team routine is a series of phases, each run by all lanes.
///
/// On a GPU a lane is a thread, and the team must have exactly `count` of them. On the host the
/// team's threads play the lanes in turn, so that both run the same index arithmetic.
class Lanes {
 public:
  CRUNCH_INLINE Lanes(const Team& team, int count, LaneOrder order = LaneOrder::forward)
      : team_(&team), rank_(team.team_rank()), count_(count), order_(order) {}

  [[nodiscard]] CRUNCH_INLINE int count() const { return count_; }

  /// This team, among those of the launch.
  [[nodiscard]] CRUNCH_INLINE Worker team() const { return {team_->league_rank(), team_->league_size()}; }

  /// Calls `body(lane)` for each lane, with no barrier: for work that no other lane waits for.
  template <class Body>
  CRUNCH_INLINE void each(const Body& body) const {
#if CRUNCH_ON_DEVICE
    body(Worker{rank_, count_});
#else
    for (int turn = rank_; turn < count_; turn += team_->team_size()) {
      body(Worker{order_ == LaneOrder::forward ? turn : count_ - 1 - turn, count_});
    }
#endif
  }

  /// Calls `body(lane)` for each lane, and waits for them all.
  template <class Body>
  CRUNCH_INLINE void phase(const Body& body) const {
    each(body);
    barrier();
  }

  CRUNCH_INLINE void barrier() const { team_->team_barrier(); }

  /// The same lanes, with the origin of their ranks hidden.
  [[nodiscard]] CRUNCH_INLINE Lanes opaque() const {
    Lanes lanes = *this;
    lanes.rank_ = crunch::opaque(rank_);
    return lanes;
  }

 private:
  const Team* team_;
  int rank_;
  int count_;
  [[maybe_unused]] LaneOrder order_;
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
