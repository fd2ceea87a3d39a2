#pragma once

// What factorisations need of scalars, beyond core/scalar.hpp. Most of it takes the packs of
// team/cpu/batch_pack.hpp too.

#include <limits>

#include "crunch/core/scalar.hpp"

namespace crunch {

template <class T>
CRUNCH_INLINE Real<T> real_part(const T& a) {
  return scalar_cast<Real<T>>(a);
}

/// A branch that a pack can take too.
template <std::floating_point R>
CRUNCH_INLINE R choose(bool truth, R a, R b) {
  return truth ? a : b;
}

template <class Truth, class R>
CRUNCH_INLINE Complex<R> choose(const Truth& truth, const Complex<R>& a, const Complex<R>& b) {
  return {choose(truth, a.re, b.re), choose(truth, a.im, b.im)};
}

/// `|re| + |im|`, as LAPACK compares pivots. It is NaN if either part is.
template <class T>
CRUNCH_INLINE Real<T> magnitude(const T& a) {
  using std::abs;
  if constexpr (is_complex<T>) {
    return abs(a.re) + abs(a.im);
  } else {
    return abs(a);
  }
}

template <class T>
CRUNCH_INLINE bool is_finite(const T& a) {
  return magnitude(a) <= std::numeric_limits<Real<T>>::max();
}

template <class T>
CRUNCH_INLINE T not_a_number() {
  constexpr Real<T> nan = std::numeric_limits<Real<T>>::quiet_NaN();
  return scalar_cast<T>(Complex<Real<T>>{nan, nan});
}

/// `c - a * b`.
template <class T>
CRUNCH_INLINE T mul_sub(const T& a, const T& b, const T& c) {
  if constexpr (is_complex<T>) {
    return mul_add(T{-a.re, -a.im}, b, c);
  } else {
    return mul_add(-a, b, c);
  }
}

/// `a / b`. It is exactly one if they are equal, so that a repeated row leaves a pivot of exactly zero.
template <class T>
CRUNCH_INLINE T quotient(T a, T b) {
  if constexpr (is_complex<T>) {
    const Real<T> scale = 1 / magnitude(b);
    a = a * scale;
    b = b * scale;
    const Real<T> cross = a.re * b.im;
    const Real<T> im = choose(a.im * b.re == cross, Real<T>(0), mul_add(a.im, b.re, -cross));
    return {mul_add(a.re, b.re, a.im * b.im) / norm(b), im / norm(b)};
  } else {
    return a / b;
  }
}

}  // namespace crunch
