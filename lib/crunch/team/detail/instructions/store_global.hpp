#pragma once

#include "crunch/core/macros.hpp"

namespace crunch {

/// Stores to global memory through an address whose origin the compiler can't see, such as one that was kept
/// in scratch. It would otherwise take the store for an alias of scratch, and load nothing from there ahead
/// of it.
template <class T>
CRUNCH_INLINE void store_global(T* address, T value) {
#ifdef __CUDA_ARCH__
  __builtin_assume(__isGlobal(address));
#endif
  *address = value;
}

}  // namespace crunch
