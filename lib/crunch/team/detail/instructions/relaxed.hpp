#pragma once

// A word that one team writes while others wait for it. Nothing else is ordered by these.

#include <cstdint>

#include "crunch/core/macros.hpp"

namespace crunch {

CRUNCH_INLINE std::uint64_t load_relaxed(const std::uint64_t* word) {
#if CRUNCH_ON_DEVICE
  return *static_cast<const volatile std::uint64_t*>(word);
#else
  return __atomic_load_n(word, __ATOMIC_RELAXED);
#endif
}

CRUNCH_INLINE void store_relaxed(std::uint64_t* word, std::uint64_t value) {
#if CRUNCH_ON_DEVICE
  *static_cast<volatile std::uint64_t*>(word) = value;
#else
  __atomic_store_n(word, value, __ATOMIC_RELAXED);
#endif
}

}  // namespace crunch
