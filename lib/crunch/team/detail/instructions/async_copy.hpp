#pragma once

// Copies from global memory to scratch that pass through no register. Where the hardware has none, the
// copy is done at once, and waiting is free.

#include "crunch/core/macros.hpp"

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
#define CRUNCH_ASYNC_COPY 1
#else
#define CRUNCH_ASYNC_COPY 0
#endif

namespace crunch {

template <class T>
CRUNCH_INLINE void copy_async(T* scratch, const T* global) {
#if CRUNCH_ASYNC_COPY
  const auto address = static_cast<unsigned>(__cvta_generic_to_shared(scratch));
  if constexpr (sizeof(T) == 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(address), "l"(global));
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(address), "l"(global), "n"(sizeof(T)));
  }
#else
  *scratch = *global;
#endif
}

/// Waits for this lane's copies. Other lanes see them after a barrier.
CRUNCH_INLINE void await_copies() {
#if CRUNCH_ASYNC_COPY
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

}  // namespace crunch
