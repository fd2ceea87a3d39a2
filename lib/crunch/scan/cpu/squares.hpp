#pragma once

// Squares of a pack's width, between rows of samples in memory and packs that have one time of each row.

#include "crunch/team/cpu/pack.hpp"

namespace crunch::detail {

using Doubles = Pack<double>;

/// As many elements of `R` as a pack has doubles.
template <class R>
struct Elements {
  // NOLINTNEXTLINE(modernize-use-using): GCC drops the attribute from an alias of a dependent type.
  typedef R Vector __attribute__((vector_size(Doubles::width * sizeof(R))));

  CRUNCH_INLINE static Doubles load(const R* from) {
    Vector values;
    std::memcpy(&values, from, sizeof values);
#if defined(__AVX512F__)
    // GCC would convert it in two halves.
    if constexpr (sizeof(R) == 4) return Doubles::of(_mm512_maskz_cvtps_pd(0xff, values));
#endif
    return Doubles::of(__builtin_convertvector(values, Doubles::Vector));
  }

  CRUNCH_INLINE static void store(Doubles pack, R* to) {
    const auto values = __builtin_convertvector(pack.values, Vector);
    std::memcpy(to, &values, sizeof values);
  }
};

using Square = Doubles[Doubles::width];

/// `row(i)` is where row i has its first time. With an `inner` of 2, each even row is interleaved with the
/// next.
template <class R, class RowAt>
CRUNCH_INLINE void load_square(Square& square, Index inner, const RowAt& row) {
  CRUNCH_UNROLL
  for (int i = 0; i < Doubles::width; i += 2) {
    square[i] = Elements<R>::load(row(i));
    square[i + 1] = Elements<R>::load(inner == 1 ? row(i + 1) : row(i) + Doubles::width);
    if (inner == 1) continue;
    const Complex<Doubles> pair = unzip(square[i], square[i + 1]);
    square[i] = pair.re;
    square[i + 1] = pair.im;
  }
  transpose(square);
}

template <class R, class RowAt>
CRUNCH_INLINE void store_square(Square& square, Index inner, const RowAt& row) {
  transpose(square);
  CRUNCH_UNROLL
  for (int i = 0; i < Doubles::width; i += 2) {
    const Complex<Doubles> pair{square[i], square[i + 1]};
    Elements<R>::store(inner == 1 ? pair.re : zip<0>(pair), row(i));
    Elements<R>::store(inner == 1 ? pair.im : zip<1>(pair),
                       inner == 1 ? row(i + 1) : row(i) + Doubles::width);
  }
}

}  // namespace crunch::detail
