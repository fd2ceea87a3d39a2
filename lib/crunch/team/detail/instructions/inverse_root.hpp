#pragma once

#include "crunch/core/scalar.hpp"

namespace crunch {

/// `1 / sqrt(a)` to a few units in the last place, for a normal `a`. In single precision a GPU has one
/// instruction for it.
template <std::floating_point R>
CRUNCH_INLINE R inverse_root(R a) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(R) == 4) {
    asm("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(a));
    return a;
  } else {
    return rsqrt(a);
  }
#else
  return 1 / std::sqrt(a);
#endif
}

}  // namespace crunch
