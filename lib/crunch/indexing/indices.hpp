#pragma once

#include <cstdint>

#include "crunch/indexing/fault.hpp"
#include "crunch/team/space.hpp"

namespace crunch {

/// The indices from `least` up to `length`, which is not one of them. A negative one counts back from there.
struct IndexRange {
  Index least;
  Index length;
};

/// Queues the turning of indices into places, which are never negative. An index outside the `range` is noted
/// in `fault`, and gives 0.
void check_indices(const ExecutionSpace& space, IndexRange range, const Index* indices, Index* places,
                   Index count, Fault* fault);

inline constexpr Index max_writers = 0xffffffff;

/// For the `held` places from `first` on, queues the search for the last of `count` indices that names each.
/// `writers` gets its position plus one, or zero.
void find_last_writers(const ExecutionSpace& space, const Index* indices, Index count, Index first,
                       Index held, std::uint32_t* writers);

}  // namespace crunch
