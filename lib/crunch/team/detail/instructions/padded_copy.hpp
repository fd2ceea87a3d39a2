#pragma once

#include "crunch/team/detail/instructions/async_copy.hpp"

namespace crunch {

/// `copy_async` if the element `exists`. If not, scratch gets a zero and `global` isn't read. It has no
/// branch.
///
/// A copy of 16 bytes may pass by the first-level cache. Its warp then asks the second level for more pieces,
/// nearly twice as many where the runs begin in the middle of a sector.
template <bool BypassesCache, class T>
CRUNCH_INLINE void copy_or_pad_async(T* scratch, const T* global, bool exists) {
#if CRUNCH_ASYNC_COPY
  const auto address = static_cast<unsigned>(__cvta_generic_to_shared(scratch));
  const int bytes = exists ? sizeof(T) : 0;
  if constexpr (BypassesCache) {
    static_assert(sizeof(T) == 16);
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(address), "l"(global), "r"(bytes));
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(address), "l"(global), "n"(sizeof(T)),
                 "r"(bytes));
  }
#else
  *scratch = exists ? *global : T{};
#endif
}

}  // namespace crunch
