#pragma once

#include <concepts>
#include <cstdint>

#include "crunch/core/macros.hpp"
#include "crunch/team/space.hpp"

namespace crunch {

/// Adds to a count that other teams add to as well, and returns what it was. A Serial Kokkos makes its own
/// atomics plain loads and stores, though our teams run on several threads there.
template <std::integral I>
CRUNCH_INLINE I atomic_add(I* count, std::type_identity_t<I> amount) {
#if CRUNCH_ON_DEVICE
  static_assert(sizeof(I) == 4 || sizeof(I) == 8);
  using Word = std::conditional_t<sizeof(I) == 4, unsigned, unsigned long long>;
  return static_cast<I>(atomicAdd(reinterpret_cast<Word*>(count), static_cast<Word>(amount)));
#else
  return __atomic_fetch_add(count, amount, __ATOMIC_RELAXED);
#endif
}

/// Raises a number in scratch that other lanes of the team raise too.
CRUNCH_INLINE void atomic_max(std::uint32_t* most, std::uint32_t value) {
#if CRUNCH_ON_DEVICE
  atomicMax(most, value);
#else
  std::uint32_t seen = __atomic_load_n(most, __ATOMIC_RELAXED);
  while (seen < value &&
         !__atomic_compare_exchange_n(most, &seen, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
  }
#endif
}

}  // namespace crunch
