#pragma once

#include <bit>
#include <cstdint>

#include "crunch/core/macros.hpp"

namespace crunch {

/// `std::popcount`, as one instruction of a GPU too.
CRUNCH_INLINE int count_bits(std::uint32_t word) {
#ifdef __CUDA_ARCH__
  return __popc(word);
#else
  return std::popcount(word);
#endif
}

}  // namespace crunch
