#pragma once

// SLEEF's functions for the widest vectors that this build may use. These are its "deterministic" variants.
// The others choose a method for a whole vector, so that an element's bits would depend on its neighbours.

#include <sleef.h>

#include "crunch/core/scalar.hpp"

#if defined(__AVX512F__)
#define CRUNCH_SLEEF_BYTES 64
#define CRUNCH_SLEEF_SINGLE(name, ulps) Sleef_finz_##name##f16_##ulps##avx512f
#define CRUNCH_SLEEF_DOUBLE(name, ulps) Sleef_finz_##name##d8_##ulps##avx512f
#elif defined(__AVX2__) && defined(__FMA__)
#define CRUNCH_SLEEF_BYTES 32
#define CRUNCH_SLEEF_SINGLE(name, ulps) Sleef_finz_##name##f8_##ulps##avx2
#define CRUNCH_SLEEF_DOUBLE(name, ulps) Sleef_finz_##name##d4_##ulps##avx2
#elif defined(__SSE2__)
#define CRUNCH_SLEEF_BYTES 16
#define CRUNCH_SLEEF_SINGLE(name, ulps) Sleef_cinz_##name##f4_##ulps##sse2
#define CRUNCH_SLEEF_DOUBLE(name, ulps) Sleef_cinz_##name##d2_##ulps##sse2
#else
#define CRUNCH_SLEEF_BYTES 16
#define CRUNCH_SLEEF_SINGLE(name, ulps) Sleef_finz_##name##f4_##ulps##advsimd
#define CRUNCH_SLEEF_DOUBLE(name, ulps) Sleef_finz_##name##d2_##ulps##advsimd
#endif

namespace crunch::detail::arrays::sleef {

using Singles = f32 __attribute__((vector_size(CRUNCH_SLEEF_BYTES)));
using Doubles = f64 __attribute__((vector_size(CRUNCH_SLEEF_BYTES)));

template <class R>
using Vector = std::conditional_t<sizeof(R) == 4, Singles, Doubles>;

template <class R>
inline constexpr int lanes = CRUNCH_SLEEF_BYTES / sizeof(R);

// u10 is within 1.0 unit in the last place, and u35 within 3.5.
#define CRUNCH_SLEEF(name, single_ulps, double_ulps)           \
  template <class... More>                                     \
  CRUNCH_INLINE auto name(Singles a, More... more) {           \
    return CRUNCH_SLEEF_SINGLE(name, single_ulps)(a, more...); \
  }                                                            \
  template <class... More>                                     \
  CRUNCH_INLINE auto name(Doubles a, More... more) {           \
    return CRUNCH_SLEEF_DOUBLE(name, double_ulps)(a, more...); \
  }

CRUNCH_SLEEF(cbrt, u10, u10)
CRUNCH_SLEEF(exp, u10, u10)
CRUNCH_SLEEF(exp2, u10, u10)
CRUNCH_SLEEF(expm1, u10, u10)
CRUNCH_SLEEF(log, u35, u10)
CRUNCH_SLEEF(log2, u10, u10)
CRUNCH_SLEEF(log10, u10, u10)
CRUNCH_SLEEF(log1p, u10, u10)
CRUNCH_SLEEF(sin, u35, u10)
CRUNCH_SLEEF(cos, u35, u10)
CRUNCH_SLEEF(sincos, u35, u10)
CRUNCH_SLEEF(tan, u10, u10)
CRUNCH_SLEEF(asin, u10, u10)
CRUNCH_SLEEF(acos, u10, u10)
CRUNCH_SLEEF(atan, u10, u10)
CRUNCH_SLEEF(atan2, u10, u10)
CRUNCH_SLEEF(sinh, u10, u10)
CRUNCH_SLEEF(cosh, u10, u10)
CRUNCH_SLEEF(tanh, u35, u10)
CRUNCH_SLEEF(asinh, u10, u10)
CRUNCH_SLEEF(acosh, u10, u10)
CRUNCH_SLEEF(atanh, u10, u10)
CRUNCH_SLEEF(pow, u10, u10)

}  // namespace crunch::detail::arrays::sleef
