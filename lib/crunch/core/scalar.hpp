#pragma once

#include <cmath>
#include <concepts>
#include <cstdint>
#include <type_traits>

#include "crunch/core/macros.hpp"

namespace crunch {

using Index = std::int64_t;

/// A plain pair, aligned so that one instruction loads it. `R` is a real type or a SIMD pack.
/// Unlike `std::complex`, its product does not check for NaN.
template <class R>
struct alignas(std::is_arithmetic_v<R> ? 2 * sizeof(R) : alignof(R)) Complex {
  R re;
  R im;
};

using f32 = float;
using f64 = double;
using c64 = Complex<float>;
using c128 = Complex<double>;

namespace detail {
template <class T>
struct ScalarTraits {
  using Real = T;
  using Wide = double;
};
template <class R>
struct ScalarTraits<Complex<R>> {
  using Real = R;
  using Wide = c128;
};
}  // namespace detail

/// The type of `T`'s real part.
template <class T>
using Real = typename detail::ScalarTraits<std::remove_cv_t<T>>::Real;

/// `T` in double precision.
template <class T>
using Wide = typename detail::ScalarTraits<std::remove_cv_t<T>>::Wide;

template <class T>
inline constexpr bool is_complex = !std::is_same_v<std::remove_cv_t<T>, Real<T>>;

/// `a * b + c`. Spelled out wherever it is meant, so that rounding never depends on how the compiler
/// happened to inline or vectorise a loop.
template <std::floating_point R>
CRUNCH_INLINE R mul_add(R a, R b, R c) {
#if CRUNCH_ON_DEVICE || defined(__FP_FAST_FMA)
  return std::fma(a, b, c);
#else
  return a * b + c;
#endif
}

template <std::floating_point R>
CRUNCH_INLINE R conj(R a) {
  return a;
}

template <class R>
CRUNCH_INLINE Complex<R> conj(const Complex<R>& a) {
  return {a.re, -a.im};
}

template <class R>
CRUNCH_INLINE Complex<R> operator+(const Complex<R>& a, const Complex<R>& b) {
  return {a.re + b.re, a.im + b.im};
}

template <class R>
CRUNCH_INLINE Complex<R> operator-(const Complex<R>& a, const Complex<R>& b) {
  return {a.re - b.re, a.im - b.im};
}

template <class R, class S>
CRUNCH_INLINE Complex<R> operator*(const Complex<R>& a, const Complex<S>& b) {
  return {mul_add(a.re, R(b.re), -(a.im * R(b.im))), mul_add(a.re, R(b.im), a.im * R(b.re))};
}

template <class R, std::floating_point S>
CRUNCH_INLINE Complex<R> operator*(const Complex<R>& a, S b) {
  return {a.re * R(b), a.im * R(b)};
}

template <class R>
CRUNCH_INLINE bool operator==(const Complex<R>& a, const Complex<R>& b) {
  return a.re == b.re && a.im == b.im;
}

template <class R>
CRUNCH_INLINE Complex<R> mul_add(const Complex<R>& a, const Complex<R>& b, const Complex<R>& c) {
  return {mul_add(-a.im, b.im, mul_add(a.re, b.re, c.re)), mul_add(a.im, b.re, mul_add(a.re, b.im, c.im))};
}

/// The squared magnitude.
template <class R>
CRUNCH_INLINE R norm(const Complex<R>& a) {
  return mul_add(a.re, a.re, a.im * a.im);
}

/// Converts between the four working types. A real target takes the real part.
template <class To, class From>
CRUNCH_INLINE To scalar_cast(const From& a) {
  using R = Real<To>;
  if constexpr (is_complex<To> && is_complex<From>) {
    return {static_cast<R>(a.re), static_cast<R>(a.im)};
  } else if constexpr (is_complex<To>) {
    return {static_cast<R>(a), R{}};
  } else if constexpr (is_complex<From>) {
    return static_cast<R>(a.re);
  } else {
    return static_cast<R>(a);
  }
}

template <std::integral A, std::integral B>
CRUNCH_INLINE constexpr auto ceil_div(A a, B b) {
  return (a + b - 1) / b;
}

template <std::integral A, std::integral B>
CRUNCH_INLINE constexpr auto round_up(A a, B b) {
  return ceil_div(a, b) * b;
}

/// The size of the fewest equal parts of `extent` that are at most `most`. An empty extent has a part of 1.
template <std::integral I>
constexpr I even_part(Index extent, I most) {
  return extent == 0 ? 1 : static_cast<I>(ceil_div(extent, ceil_div(extent, most)));
}

/// The elements on and below the diagonal.
template <std::integral I>
CRUNCH_INLINE constexpr I triangle_size(I side) {
  return side * (side + 1) / 2;
}

}  // namespace crunch
