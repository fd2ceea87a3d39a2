#pragma once

// What the lanes of a warp can tell each other without scratch or a barrier. A warp is `warp_lanes`
// neighbouring lanes, and a team's last warp may have fewer. All lanes call these routines, and not from
// within `Lanes::each`: the portable twins must play every lane's giving before any lane's taking.

#include <cstdint>
#include <cstring>

#include "crunch/team/lanes.hpp"

namespace crunch {

/// Calls `take(lane, give(other))`, where `other` is the lane of the same warp with the place `source(lane)`
/// in it. That lane must exist. The value is of any plain type whose size is a multiple of four bytes.
template <class Give, class Source, class Take>
CRUNCH_INLINE void shuffle(const Lanes& lanes, const Give& give, const Source& source, const Take& take) {
  using T = std::remove_cvref_t<decltype(give(Worker{}))>;
  static_assert(sizeof(T) % 4 == 0);
#ifdef __CUDA_ARCH__
  lanes.each([&](const Worker& lane) CRUNCH_INLINED {
    T value = give(lane);
    const int place = source(lane);
    std::uint32_t words[sizeof(T) / 4];
    memcpy(words, &value, sizeof(T));
    CRUNCH_UNROLL
    for (std::uint32_t& word : words) word = __shfl_sync(~0U, word, place);
    memcpy(&value, words, sizeof(T));
    take(lane, value);
  });
#else
  T given[max_team_lanes];
  lanes.each([&](const Worker& lane) { given[lane.rank] = give(lane); });
  lanes.each(
      [&](const Worker& lane) { take(lane, given[lane.rank - lane.rank % warp_lanes + source(lane)]); });
#endif
}

/// Calls `take(lane, ballot)`, where bit i of the ballot is `says(other)` for lane i of the same warp.
template <class Says, class Take>
CRUNCH_INLINE void vote(const Lanes& lanes, const Says& says, const Take& take) {
#ifdef __CUDA_ARCH__
  lanes.each([&](const Worker& lane) CRUNCH_INLINED { take(lane, __ballot_sync(~0U, says(lane))); });
#else
  std::uint32_t ballots[max_team_lanes / warp_lanes] = {};
  lanes.each([&](const Worker& lane) {
    if (says(lane)) ballots[lane.rank / warp_lanes] |= 1U << lane.rank % warp_lanes;
  });
  lanes.each([&](const Worker& lane) { take(lane, ballots[lane.rank / warp_lanes]); });
#endif
}

}  // namespace crunch
