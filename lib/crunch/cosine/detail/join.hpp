#pragma once

// The arithmetic of the join of detail/column_plan.hpp. `S` is `R`, or a pack of them.

#include "crunch/fft/detail/team/real.hpp"

namespace crunch::detail {

/// The product, with only the terms of the factor's imaginary part rounded before they are added. The join
/// has two products where SciPy's method has one, and this care keeps its error below SciPy's.
template <class S>
CRUNCH_INLINE Complex<S> times_near_real(const Complex<S>& a, const Complex<S>& factor) {
  return {mul_add(a.re, factor.re, -(a.im * factor.im)), mul_add(a.im, factor.re, a.re * factor.im)};
}

/// What the real part of a root loses by rounding.
template <class R, int K, int N>
inline constexpr R root_re_rest = static_cast<R>(unit_root(K, N).re - root_re<R, K, N>);

/// `a` times the K-th of the N-th roots of unity, which lies within an eighth of a turn of 1.
template <class R, int K, int N, class S>
CRUNCH_INLINE Complex<S> slightly_rotated(const Complex<S>& a) {
  const Complex<S> small = scale_add(a, root_re_rest<R, K, N>, times_i(a) * root_im<R, K, N>);
  return scale_add(a, root_re<R, K, N>, small);
}

/// Leg l is y[k] - i y[n - k] for k = q + l h, or in the transposed transform its conjugate. `twiddle(e)`
/// gives the factor of column e.
template <class R, int Width, class S = R>
struct JoinLegs {
  Complex<S> legs[Width];

  /// `rows(c)` gives the rows q and h - q of the complex column c.
  template <class Rows, class Twiddle>
  CRUNCH_INLINE void from_rows(const Rows& rows, const Twiddle& twiddle) {
    CRUNCH_UNROLL
    for (int e = 0; e < Width; e += 2) {
      const MirrorPair<S> pair = rows(e / 2);
      legs[leg_of(e)] = times_near_real(pair.low + conj(pair.high), twiddle(e));
      if (e + 1 < Width)
        legs[leg_of(e + 1)] = times_near_real(times_i(conj(pair.low) - pair.high), twiddle(e + 1));
    }
    butterfly<R, Width>(legs);
    rotate_legs();
  }

  /// Calls `put(c, rows)`. A lone row, which is its own mirror, is `rows.low`.
  template <class Put, class Twiddle>
  CRUNCH_INLINE void to_rows(bool is_lone, const Put& put, const Twiddle& twiddle) {
    rotate_legs();
    butterfly<R, Width>(legs);
    CRUNCH_UNROLL
    for (int e = 0; e < Width; e += 2) {
      const Complex<S> even = times_near_real(legs[leg_of(e)], twiddle(e));
      const Complex<S> odd =
          e + 1 < Width ? times_near_real(times_i(legs[leg_of(e + 1)]), twiddle(e + 1)) : Complex<S>{};
      const Complex<S> low = is_lone ? Complex<S>{even.re, -odd.im} * R{2} : even + conj(odd);
      put(e / 2, MirrorPair<S>{low, conj(even) - odd});
    }
  }

 private:
  CRUNCH_INLINE static constexpr int leg_of(int e) { return e % 2 == 0 ? e / 2 : Width - (e + 1) / 2; }

  CRUNCH_INLINE void rotate_legs() {
    for_each_constant<1, Width>([&]<int Leg>(Constant<Leg>) CRUNCH_INLINED {
      if constexpr (2 * Leg <= Width) {
        legs[Leg] = slightly_rotated<R, Leg, 4 * Width>(legs[Leg]);
      } else {
        legs[Leg] = slightly_rotated<R, 3 * Width + Leg, 4 * Width>(rotate<R, 1, 4>(legs[Leg]));
      }
    });
  }
};

}  // namespace crunch::detail
