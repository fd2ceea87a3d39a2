#pragma once

// The inverse trigonometric functions of complex numbers, after W. Kahan, "Branch cuts for complex elementary
// functions" (1987). On a cut, the sign of a zero chooses the side.

#include "crunch/arrays/detail/complex_functions.hpp"

namespace crunch::detail::arrays {

/// An odd function of `swapped(z)`, swapped back, is its hyperbolic twin, and the other way round.
template <class R>
CRUNCH_INLINE Complex<R> swapped(const Complex<R>& z) {
  return {z.im, z.re};
}

/// Whether 1 is nothing beside it. An infinite part makes it so, even beside NaN.
template <class R>
CRUNCH_INLINE bool is_far(const Complex<R>& z) {
  return std::abs(z.re) > Limits<R>::squarable || std::abs(z.im) > Limits<R>::squarable;
}

/// The arcsine, or the arccosine. Their imaginary parts differ only in sign.
template <class R>
CRUNCH_OUT_OF_LINE Complex<R> complex_arc(Complex<R> z, bool is_cosine) {
  constexpr R right_angle = std::numbers::pi_v<R> / 2;
  if (z.re == 0 && z.im != z.im) return {is_cosine ? right_angle : z.re, z.im};
  Complex<R> direction = is_cosine ? Complex<R>{z.re, std::abs(z.im)} : Complex<R>{std::abs(z.im), z.re};
  R turns = 1;
  R height = 0;
  if (is_far(z)) {
    height = complex_log(z).re + R{std::numbers::ln2_v<R>};
  } else {
    const Complex<R> below = complex_sqrt(Complex<R>{1 - z.re, -z.im});
    const Complex<R> above = complex_sqrt(Complex<R>{1 + z.re, z.im});
    height = std::asinh(mul_add(below.re, above.im, -(below.im * above.re)));
    direction = is_cosine ? Complex<R>{above.re, below.re} : Complex<R>{(below * above).re, z.re};
    turns = is_cosine ? 2 : 1;
  }
  return {turns * std::atan2(direction.im, direction.re), std::copysign(height, is_cosine ? -z.im : z.im)};
}

template <class R>
CRUNCH_INLINE Complex<R> complex_arccosh(const Complex<R>& z) {
  const Complex<R> arc = complex_arc(z, true);
  return {std::abs(arc.im), std::copysign(arc.re, z.im)};
}

template <class R>
CRUNCH_OUT_OF_LINE Complex<R> complex_arctanh(Complex<R> z) {
  constexpr R right_angle = std::numbers::pi_v<R> / 2;
  const R x = std::abs(z.re);
  const R y = z.im;
  if (x == 0 && y != y) return z;
  if (is_far(z)) {
    const R size = hypotenuse(z);
    const R re = is_infinite(size) ? 0 : x / size / size;
    return {std::copysign(re, z.re), y == y && re == re ? std::copysign(right_angle, y) : Limits<R>::nan};
  }
  if (x == 1 && std::abs(y) < 1 / Limits<R>::squarable) {
    // The square of y may underflow.
    const R re = (R{std::numbers::ln2_v<R>} - std::log(std::abs(y))) / 2;
    return {std::copysign(re, z.re), y == 0 ? y : std::copysign(right_angle / 2, y)};
  }
  const R re = std::log1p(4 * x / norm(Complex<R>{1 - x, y})) / 4;
  return {std::copysign(re, z.re), std::atan2(2 * y, mul_add(1 - x, 1 + x, -(y * y))) / 2};
}

}  // namespace crunch::detail::arrays
