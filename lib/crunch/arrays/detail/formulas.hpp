#pragma once

// Each Function for one floating element, for a GPU's lanes and a CPU's loops alike.

#include "crunch/arrays/detail/complex_inverses.hpp"
#include "crunch/arrays/functions.hpp"

namespace crunch::detail::arrays {

/// With the sign of the divisor.
template <class R>
CRUNCH_INLINE R floored_remainder(R a, R b) {
  const R rest = std::fmod(a, b);
  if (rest == 0) return std::copysign(R{0}, b);
  return (rest < 0) != (b < 0) ? rest + b : rest;
}

/// The quotient that belongs to that remainder. `floor(a / b)` may be one more: 1 // 0.1 is 9.
template <class R>
CRUNCH_INLINE R floored_quotient(R a, R b) {
  if (b == 0) return a / b;
  const R rest = std::fmod(a, b);
  const R nearly = (a - rest) / b - (rest != 0 && (rest < 0) != (b < 0) ? 1 : 0);
  if (nearly == 0) return std::copysign(R{0}, a / b);
  const R below = std::floor(nearly);
  return nearly - below > R{0.5} ? below + 1 : below;
}

/// `log(exp(a) + exp(b))`.
template <class R>
CRUNCH_INLINE R log_of_sum(R a, R b) {
  // Equal infinities have no difference.
  if (a == b) return a + R{std::numbers::ln2_v<R>};
  return (a > b ? a : b) + std::log1p(std::exp(-std::abs(a - b)));
}

template <class R>
CRUNCH_INLINE R squared_magnitude(const Complex<R>& z) {
  const R square = norm(z);
  return is_infinite(z.re) || is_infinite(z.im) ? Limits<R>::infinity : square;
}

template <Function F, class T>
CRUNCH_INLINE bool comparison(T a, T b) {
  if constexpr (F == Function::equal) return a == b;
  if constexpr (F == Function::not_equal) return !(a == b);
  if constexpr (F == Function::less) return a < b;
  if constexpr (F == Function::less_equal) return a <= b;
}

template <Function F, std::floating_point R>
CRUNCH_INLINE auto formula(R a, [[maybe_unused]] R b) {
  if constexpr (F == Function::negative) return -a;
  if constexpr (F == Function::imag) return R{0};
  if constexpr (F == Function::abs) return std::abs(a);
  if constexpr (F == Function::square) return a * a;
  if constexpr (F == Function::angle) return std::atan2(R{0}, a);
  if constexpr (F == Function::sign) return a > 0 ? R{1} : a < 0 ? R{-1} : std::abs(a);
  if constexpr (F == Function::sqrt) return std::sqrt(a);
  if constexpr (F == Function::cbrt) return std::cbrt(a);
  if constexpr (F == Function::exp) return std::exp(a);
  if constexpr (F == Function::exp2) return std::exp2(a);
  if constexpr (F == Function::expm1) return std::expm1(a);
  if constexpr (F == Function::log) return std::log(a);
  if constexpr (F == Function::log2) return std::log2(a);
  if constexpr (F == Function::log10) return std::log10(a);
  if constexpr (F == Function::log1p) return std::log1p(a);
  if constexpr (F == Function::sin) return std::sin(a);
  if constexpr (F == Function::cos) return std::cos(a);
  if constexpr (F == Function::tan) return std::tan(a);
  if constexpr (F == Function::arcsin) return std::asin(a);
  if constexpr (F == Function::arccos) return std::acos(a);
  if constexpr (F == Function::arctan) return std::atan(a);
  if constexpr (F == Function::sinh) return std::sinh(a);
  if constexpr (F == Function::cosh) return std::cosh(a);
  if constexpr (F == Function::tanh) return std::tanh(a);
  if constexpr (F == Function::arcsinh) return std::asinh(a);
  if constexpr (F == Function::arccosh) return std::acosh(a);
  if constexpr (F == Function::arctanh) return std::atanh(a);
  if constexpr (F == Function::floor) return std::floor(a);
  if constexpr (F == Function::ceil) return std::ceil(a);
  if constexpr (F == Function::rint) return std::rint(a);
  if constexpr (F == Function::trunc) return std::trunc(a);
  if constexpr (F == Function::isnan) return a != a;
  if constexpr (F == Function::isfinite) return is_finite(a);
  if constexpr (F == Function::isinf) return is_infinite(a);
  if constexpr (F == Function::signbit) return std::copysign(R{1}, a) < 0;
  if constexpr (F == Function::add) return a + b;
  if constexpr (F == Function::subtract) return a - b;
  if constexpr (F == Function::multiply) return a * b;
  if constexpr (F == Function::divide) return a / b;
  if constexpr (F == Function::power) return std::pow(a, b);
  if constexpr (F == Function::remainder) return floored_remainder(a, b);
  if constexpr (F == Function::floor_divide) return floored_quotient(a, b);
  if constexpr (F == Function::fmod) return std::fmod(a, b);
  if constexpr (F == Function::arctan2) return std::atan2(a, b);
  if constexpr (F == Function::hypot) return hypotenuse(Complex<R>{a, b});
  if constexpr (F == Function::minimum) return a < b || a != a ? a : b;
  if constexpr (F == Function::maximum) return a > b || a != a ? a : b;
  if constexpr (F == Function::fmin) return a < b || b != b ? a : b;
  if constexpr (F == Function::fmax) return a > b || b != b ? a : b;
  if constexpr (F == Function::copysign) return std::copysign(a, b);
  if constexpr (F == Function::nextafter) return std::nextafter(a, b);
  if constexpr (F == Function::logaddexp) return log_of_sum(a, b);
  if constexpr (F == Function::make_complex) return Complex<R>{a, b};
}

template <Function F, class R>
CRUNCH_INLINE auto formula(Complex<R> a, [[maybe_unused]] Complex<R> b) {
  if constexpr (F == Function::negative) return Complex<R>{-a.re, -a.im};
  if constexpr (F == Function::conj) return conj(a);
  if constexpr (F == Function::real) return a.re;
  if constexpr (F == Function::imag) return a.im;
  if constexpr (F == Function::abs) return hypotenuse(a);
  if constexpr (F == Function::abs_squared) return squared_magnitude(a);
  if constexpr (F == Function::angle) return std::atan2(a.im, a.re);
  if constexpr (F == Function::sign) return complex_sign(a);
  if constexpr (F == Function::sqrt) return complex_sqrt(a);
  if constexpr (F == Function::square) return a * a;
  if constexpr (F == Function::exp) return complex_exp(a);
  if constexpr (F == Function::exp2) return complex_exp(a * R{std::numbers::ln2_v<R>});
  if constexpr (F == Function::expm1) return complex_expm1(a);
  if constexpr (F == Function::log) return complex_log(a);
  if constexpr (F == Function::log2) return complex_log(a) * R{std::numbers::log2e_v<R>};
  if constexpr (F == Function::log10) return complex_log(a) * R{std::numbers::log10e_v<R>};
  if constexpr (F == Function::log1p) return complex_log1p(a);
  if constexpr (F == Function::sin) return complex_sin(a);
  if constexpr (F == Function::cos) return complex_cos(a);
  if constexpr (F == Function::tan) return complex_tan(a);
  if constexpr (F == Function::arcsin) return complex_arc(a, false);
  if constexpr (F == Function::arccos) return complex_arc(a, true);
  if constexpr (F == Function::arctan) return swapped(complex_arctanh(swapped(a)));
  if constexpr (F == Function::sinh) return swapped(complex_sin(swapped(a)));
  if constexpr (F == Function::cosh) return complex_cos(Complex<R>{a.im, -a.re});
  if constexpr (F == Function::tanh) return swapped(complex_tan(swapped(a)));
  if constexpr (F == Function::arcsinh) return swapped(complex_arc(swapped(a), false));
  if constexpr (F == Function::arccosh) return complex_arccosh(a);
  if constexpr (F == Function::arctanh) return complex_arctanh(a);
  if constexpr (F == Function::rint) return Complex<R>{std::rint(a.re), std::rint(a.im)};
  if constexpr (F == Function::isnan) return a.re != a.re || a.im != a.im;
  if constexpr (F == Function::isfinite) return is_finite(a.re) && is_finite(a.im);
  if constexpr (F == Function::isinf) return is_infinite(a.re) || is_infinite(a.im);
  if constexpr (F == Function::add) return a + b;
  if constexpr (F == Function::subtract) return a - b;
  if constexpr (F == Function::multiply) return a * b;
  if constexpr (F == Function::divide) return quotient(a, b);
  if constexpr (F == Function::power) return complex_power(a, b);
}

}  // namespace crunch::detail::arrays
