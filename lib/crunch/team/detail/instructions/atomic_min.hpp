#pragma once

#include <concepts>
#include <type_traits>

#include "crunch/core/macros.hpp"

namespace crunch {

/// Lowers a number of 4 or 8 bytes that other lanes lower too.
template <std::unsigned_integral U>
CRUNCH_INLINE void atomic_min(U* least, U value) {
#ifdef __CUDA_ARCH__
  using Word = std::conditional_t<sizeof(U) == 4, unsigned, unsigned long long>;
  atomicMin(reinterpret_cast<Word*>(least), static_cast<Word>(value));
#else
  U seen = __atomic_load_n(least, __ATOMIC_RELAXED);
  while (value < seen &&
         !__atomic_compare_exchange_n(least, &seen, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
  }
#endif
}

}  // namespace crunch
