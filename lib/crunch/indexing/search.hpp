#pragma once

#include "crunch/core/type.hpp"
#include "crunch/team/space.hpp"

namespace crunch {

/// `numpy.searchsorted` in each of some `rows`, which have `length` rising elements and `keys` keys. NaN
/// counts as greater than all numbers.
struct Search {
  /// One of f32, f64, i64 and u64.
  Type type{};
  Index rows = 1;
  Index length = 0;
  Index keys = 0;
  /// Whether a key goes after the elements that equal it.
  bool is_right = false;
};

/// Queues the search. All arrays are dense. If a row doesn't rise, its places are still from 0 to its length.
void search_sorted(const ExecutionSpace& space, const Search& search, const void* sorted, const void* keys,
                   Index* places);

}  // namespace crunch
