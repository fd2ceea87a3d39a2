#pragma once

#include "crunch/core/scalar.hpp"
#include "crunch/team/atomic.hpp"

namespace crunch {

/// Where a kernel notes a value that it must not use, such as an index out of range. It lies in the memory of
/// the execution space, and starts as zeros.
struct Fault {
  Index count = 0;
  /// The first to be noted. Teams run in any order, so it may be any of the bad ones.
  Index value = 0;

  CRUNCH_INLINE void note(Index bad) {
    if (atomic_add(&count, 1) == 0) value = bad;
  }
};

}  // namespace crunch
