#pragma once

// For a kernel that has work on only a few of many items. It has so few teams that it ends within
// microseconds if no item is marked.

#include "crunch/team/atomic.hpp"
#include "crunch/team/lanes.hpp"

namespace crunch {

/// The items that each team searches, where `shares` teams search the same ones.
[[nodiscard]] inline int items_to_search(int items, Index shares = 1) {
  constexpr Index wanted_teams = 2048;
  return static_cast<int>(std::clamp<Index>(items * shares / wanted_teams, 1, 2048));
}

/// Calls `body(item)` for each item in [begin, end) that `is_marked(item)`, from the last to the first. All
/// lanes must call it, and all enter `body` together. `found` is a word of the team's scratch.
template <class IsMarked, class Body>
CRUNCH_INLINE void for_each_marked(const Lanes& lanes, int begin, int end, std::uint32_t* found,
                                   const IsMarked& is_marked, const Body& body) {
  CRUNCH_ROLLED
  while (end > begin) {
    lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
      if (lane.rank == 0) *found = 0;
    });
    lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
      std::uint32_t after_last = 0;
      CRUNCH_UNROLL_BY(4)
      for (int item = begin + lane.rank; item < end; item += lane.count)
        after_last = is_marked(item) ? item + 1 : after_last;
      if (after_last > 0) atomic_max(found, after_last);
    });
    end = static_cast<int>(*found) - 1;
    lanes.barrier();
    if (end >= 0) body(end);
  }
}

}  // namespace crunch
