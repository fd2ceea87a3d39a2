#pragma once

#include <cstring>

#include "crunch/core/scalar.hpp"

namespace crunch {

/// Loads from global memory that no lane writes during the kernel, such as a table. The compiler may
/// then move the load ahead of stores, which it otherwise takes for aliases.
template <class T>
CRUNCH_INLINE T read_only(const T* address) {
#ifdef __CUDA_ARCH__
  static_assert(sizeof(T) == alignof(T) && (sizeof(T) == 4 || sizeof(T) == 8 || sizeof(T) == 16));
  using Word = std::conditional_t<sizeof(T) == 4, int, std::conditional_t<sizeof(T) == 8, int2, int4>>;
  const Word word = __ldg(reinterpret_cast<const Word*>(address));
  T value;
  memcpy(&value, &word, sizeof(T));
  return value;
#else
  return *address;
#endif
}

}  // namespace crunch
