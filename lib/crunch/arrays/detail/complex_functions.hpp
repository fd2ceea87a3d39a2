#pragma once

// Complex functions for host and device. None overflows before its result does. Infinities, NaN and signed
// zeros follow Annex G of the C standard, as NumPy's do, except in quotients and signs, where NumPy has rules
// of its own. `quotient` and `complex_sqrt` have no branches, so that a CPU can vectorise them.

#include <numbers>

#include "crunch/core/magnitude.hpp"

// For a long function that many others call, so that a kernel holds it once.
#if defined(__CUDACC__) || defined(__HIPCC__)
#define CRUNCH_OUT_OF_LINE __host__ __device__ __noinline__
#else
#define CRUNCH_OUT_OF_LINE __attribute__((noinline))
#endif

namespace crunch::detail::arrays {

using magnitudes::hypotenuse;
using magnitudes::is_finite;
using magnitudes::is_infinite;
using magnitudes::Limits;
using magnitudes::Rescaled;

/// A factor that keeps a sum of the parts of `z` from overflowing, and from being subnormal. It is 1 nearly
/// always, since a smaller one may cost the lesser part its digits.
template <class R>
struct Headroom {
  R factor;
  R inverse;

  CRUNCH_INLINE explicit Headroom(const Complex<R>& z) {
    constexpr R up = 0x1p60;
    const R size = std::abs(z.re) + std::abs(z.im);
    const bool is_large = size > Limits<R>::largest / 2;
    const bool is_small = size < Limits<R>::least_normal * up;
    factor = is_large ? R{0.25} : is_small ? up : 1;
    inverse = is_large ? 4 : is_small ? 1 / up : 1;
  }
};

/// Smith's method: both are divided by the larger part of the denominator.
template <class R>
CRUNCH_INLINE Complex<R> quotient(const Complex<R>& numerator, const Complex<R>& denominator) {
  const Headroom<R> above(numerator);
  const Headroom<R> below(denominator);
  const Complex<R> a = numerator * above.factor;
  const Complex<R> b = denominator * below.factor;
  // Where that is the imaginary part, both are multiplied by -i first.
  const bool turns = std::abs(b.im) > std::abs(b.re);
  const R major = turns ? b.im : b.re;
  const R minor = turns ? -b.re : b.im;
  const R re = turns ? a.im : a.re;
  const R im = turns ? -a.re : a.im;
  const R ratio = minor / major;
  const bool by_zero = std::abs(major) + std::abs(minor) == 0;
  const R divisor = by_zero ? R{0} : mul_add(minor, ratio, major);
  return Complex<R>{(by_zero ? re : mul_add(im, ratio, re)) / divisor,
                    (by_zero ? im : mul_add(-re, ratio, im)) / divisor} *
         (above.inverse * below.factor);
}

template <class R>
CRUNCH_INLINE Complex<R> complex_sign(const Complex<R>& z) {
  if (is_infinite(z.re) && is_infinite(z.im)) return {Limits<R>::nan, Limits<R>::nan};
  if (is_infinite(z.re)) return {std::copysign(R{1}, z.re), 0};
  if (is_infinite(z.im)) return {0, std::copysign(R{1}, z.im)};
  const Rescaled<R> scaled(z);
  const R magnitude = scaled.magnitude();
  if (magnitude == 0) return {0, 0};
  return {scaled.value.re / magnitude, scaled.value.im / magnitude};
}

template <class R>
CRUNCH_INLINE Complex<R> complex_sqrt(const Complex<R>& z) {
  constexpr R root = static_cast<R>(Limits<R>::is_single ? 0x1p50 : 0x1p350);
  static_assert(root * root == Limits<R>::rescale);
  const Rescaled<R> scaled(z);
  const R unit = scaled.unit > 1 ? root : scaled.unit < 1 ? 1 / root : 1;
  const R larger = std::sqrt((std::abs(scaled.value.re) + scaled.magnitude()) / 2) * unit;
  const R smaller = z.im / (larger == 0 ? 1 : 2 * larger);
  const R re = z.re >= 0 ? larger : std::abs(smaller);
  const R im = z.re >= 0 ? smaller : std::copysign(larger, z.im);
  return {is_infinite(z.im) ? Limits<R>::infinity : re, is_infinite(z.im) ? z.im : im};
}

/// The cosine and the sine, which share the reduction of their angle.
template <class R>
CRUNCH_INLINE Complex<R> unit_phasor(R angle) {
#if CRUNCH_ON_DEVICE
  Complex<R> phasor;
  sincos(angle, &phasor.im, &phasor.re);
  return phasor;
#else
  return {std::cos(angle), std::sin(angle)};
#endif
}

template <class R>
CRUNCH_OUT_OF_LINE Complex<R> complex_exp(Complex<R> z) {
  if (z.im == 0) return {std::exp(z.re), z.im};
  if (is_infinite(z.re) && !is_finite(z.im)) {
    return z.re < 0 ? Complex<R>{0, std::copysign(R{0}, z.im)} : Complex<R>{z.re, Limits<R>::nan};
  }
  const bool is_large = z.re > Limits<R>::exponent;
  const R factor = std::exp(is_large ? z.re / 2 : z.re);
  return unit_phasor(z.im) * factor * (is_large ? factor : 1);
}

template <class R>
CRUNCH_OUT_OF_LINE Complex<R> complex_log(Complex<R> z) {
  const R angle = std::atan2(z.im, z.re);
  const Rescaled<R> scaled(z);
  const R magnitude = scaled.magnitude();
  if (scaled.unit != 1) return {std::log(magnitude) + std::log(scaled.unit), angle};
  if (!(magnitude > R{0.75} && magnitude < R{1.5})) return {std::log(magnitude), angle};
  // Near the unit circle, the logarithm is the small difference between the magnitude and 1.
  const bool turns = std::abs(z.im) > std::abs(z.re);
  const R major = std::abs(turns ? z.im : z.re);
  const R minor = turns ? z.re : z.im;
  return {std::log1p(mul_add(minor, minor, (major - 1) * (major + 1))) / 2, angle};
}

template <class R>
CRUNCH_INLINE Complex<R> complex_expm1(const Complex<R>& z) {
  if (z.im == 0) return {std::expm1(z.re), z.im};
  const Complex<R> power = complex_exp(z);
  if (!(std::abs(z.re) < 1)) return {power.re - 1, power.im};
  // 1 - cos y, without the cancellation.
  const R half = complex_exp(Complex<R>{0, z.im / 2}).im;
  const R versine = 2 * half * half;
  return {mul_add(std::expm1(z.re), 1 - versine, -versine), power.im};
}

template <class R>
CRUNCH_INLINE Complex<R> complex_log1p(const Complex<R>& z) {
  const Complex<R> logarithm = complex_log(Complex<R>{1 + z.re, z.im});
  if (!(norm(z) < R{0.25})) return logarithm;
  return {std::log1p(mul_add(z.re, 2 + z.re, z.im * z.im)) / 2, logarithm.im};
}

/// `(p cosh y, q sinh y)`, which is a sine or a cosine. A zero stays one, whatever it is multiplied by.
template <class R>
CRUNCH_OUT_OF_LINE Complex<R> times_hyperbolic(R p, R q, R y) {
  const R sign = std::copysign(R{1}, y);
  if (y == 0) return {p, q == q ? q * y : y};
  if (is_infinite(y) && p != p) return {Limits<R>::infinity, p};
  const bool is_large = std::abs(y) > Limits<R>::exponent;
  const R root = is_large ? std::exp(std::abs(y) / 2) : 1;
  const R cosh = is_large ? root / 2 : std::cosh(y);
  const R sinh = is_large ? sign * root / 2 : std::sinh(y);
  return {p == 0 ? p : p * cosh * root, q == 0 ? q * sign : q * sinh * root};
}

template <class R>
CRUNCH_OUT_OF_LINE Complex<R> complex_sin(Complex<R> z) {
  if (is_infinite(z.im) && !is_finite(z.re)) return {Limits<R>::nan, Limits<R>::infinity};
  const auto [cos, sin] = unit_phasor(z.re);
  return times_hyperbolic(sin, cos, z.im);
}

template <class R>
CRUNCH_OUT_OF_LINE Complex<R> complex_cos(Complex<R> z) {
  const auto [cos, sin] = unit_phasor(z.re);
  return times_hyperbolic(cos, -sin, z.im);
}

/// `(sin x cos x, sinh y cosh y) / (cos² x + sinh² y)`, in which nothing cancels.
template <class R>
CRUNCH_OUT_OF_LINE Complex<R> complex_tan(Complex<R> z) {
  if (z.re == 0) return {z.re, std::tanh(z.im)};
  if (!is_finite(z.re) && is_infinite(z.im)) return {0, std::copysign(R{1}, z.im)};
  if (!is_finite(z.re)) return {Limits<R>::nan, z.im == 0 ? z.im : Limits<R>::nan};
  const auto [cos, sin] = unit_phasor(z.re);
  // From here on, tanh is 1 in either precision.
  if (std::abs(z.im) > 20) return {4 * sin * cos * std::exp(-2 * std::abs(z.im)), std::copysign(R{1}, z.im)};
  const R sinh = std::sinh(z.im);
  const R divisor = mul_add(cos, cos, sinh * sinh);
  return {sin * cos / divisor, sinh * std::cosh(z.im) / divisor};
}

/// As in NumPy, small whole powers are products, so that those of whole numbers are exact.
template <class R>
CRUNCH_INLINE Complex<R> complex_power(const Complex<R>& a, const Complex<R>& b) {
  if (b.re == 0 && b.im == 0) return {1, 0};
  if (a.re == 0 && a.im == 0) return b.re > 0 ? Complex<R>{0, 0} : Complex<R>{Limits<R>::nan, Limits<R>::nan};
  if (b.im != 0 || std::floor(b.re) != b.re || std::abs(b.re) >= 100) return complex_exp(b * complex_log(a));
  Complex<R> square = b.re < 0 ? quotient(Complex<R>{1, 0}, a) : a;
  int bits = static_cast<int>(std::abs(b.re));
  for (; bits % 2 == 0; bits /= 2) square = square * square;
  Complex<R> product = square;
  for (bits /= 2; bits > 0; bits /= 2) {
    square = square * square;
    if (bits % 2 == 1) product = product * square;
  }
  return product;
}

}  // namespace crunch::detail::arrays
