#pragma once

#include "crunch/team/detail/instructions/inverse_root.hpp"

namespace crunch {

/// `inverse_root` for a serial chain. In double, a GPU's library first branches for zero, infinity and
/// subnormal numbers, which here give NaN.
template <std::floating_point R>
CRUNCH_INLINE R normal_inverse_root(R a) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(R) == 8) {
    R guess = 0;
    asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(guess) : "d"(a));
    // The guess has 20 bits, and Halley's step triples them.
    const R miss = mul_add(-a * guess, guess, R{1});
    return mul_add(mul_add(miss, R{0.375}, R{0.5}), guess * miss, guess);
  }
#endif
  return inverse_root(a);
}

}  // namespace crunch
