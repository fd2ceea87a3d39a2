#pragma once

#include "crunch/core/scalar.hpp"

namespace crunch {

/// `1 / a` to a unit in the last place, where both are normal. A GPU has one instruction for it.
CRUNCH_INLINE float reciprocal(float a) {
#ifdef __CUDA_ARCH__
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(a));
  return a;
#else
  return 1 / a;
#endif
}

}  // namespace crunch
