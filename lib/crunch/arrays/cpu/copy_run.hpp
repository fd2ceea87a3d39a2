#pragma once

#include <algorithm>
#include <cstring>

#include "crunch/core/scalar.hpp"

namespace crunch::detail::arrays {

template <class T>
CRUNCH_INLINE void copy_run(const T* from, Index from_step, T* to, Index to_step, int count) {
  if (count < 8) {
    // A loop that is vectorised takes longer to begin.
    CRUNCH_UNROLL
    for (int i = 0; i < 7; ++i) {
      if (i == count) break;
      to[i * to_step] = from[i * from_step];
    }
  } else if (to_step == 1 && from_step == 1) {
    std::memcpy(to, from, count * sizeof(T));
  } else if (to_step == 1 && from_step == 0) {
    std::fill_n(to, count, T{*from});
  } else {
#pragma GCC unroll 4
    for (int i = 0; i < count; ++i) to[i * to_step] = from[i * from_step];
  }
}

}  // namespace crunch::detail::arrays
