#pragma once

// The magnitude of a complex number, which doesn't overflow before its result does. It has no branches, so
// that a CPU can vectorise it.

#include <limits>

#include "crunch/core/scalar.hpp"

namespace crunch::detail::magnitudes {

template <class R>
struct Limits {
  static constexpr bool is_single = sizeof(R) == 4;
  static constexpr R infinity = std::numeric_limits<R>::infinity();
  static constexpr R nan = std::numeric_limits<R>::quiet_NaN();
  static constexpr R largest = std::numeric_limits<R>::max();
  static constexpr R least_normal = std::numeric_limits<R>::min();
  /// Squares of numbers between its inverse and itself lose nothing.
  static constexpr R squarable = static_cast<R>(is_single ? 0x1p50 : 0x1p450);
  /// An even power of two that brings any other number into that range.
  static constexpr R rescale = static_cast<R>(is_single ? 0x1p100 : 0x1p700);
  /// Up to here, `exp` is finite.
  static constexpr R exponent = is_single ? 88 : 709;
};

template <class R>
CRUNCH_INLINE bool is_infinite(R x) {
  return std::abs(x) == Limits<R>::infinity;
}

template <class R>
CRUNCH_INLINE bool is_finite(R x) {
  return std::abs(x) <= Limits<R>::largest;
}

/// A number times a power of two, which is exact.
template <class R>
struct Rescaled {
  Complex<R> value;
  /// `value * unit` is the number.
  R unit;

  CRUNCH_INLINE explicit Rescaled(const Complex<R>& z) {
    constexpr R up = Limits<R>::rescale;
    const R size = std::abs(z.re) > std::abs(z.im) ? std::abs(z.re) : std::abs(z.im);
    const bool is_large = size > Limits<R>::squarable;
    const bool is_small = size < 1 / Limits<R>::squarable;
    value = z * (is_large ? 1 / up : is_small ? up : 1);
    unit = is_large ? up : is_small ? 1 / up : 1;
  }

  /// Of `value`. An infinite part makes it infinite, even beside NaN.
  [[nodiscard]] CRUNCH_INLINE R magnitude() const {
    const R root = std::sqrt(norm(value));
    const R unless_real = is_infinite(value.re) ? Limits<R>::infinity : root;
    return is_infinite(value.im) ? Limits<R>::infinity : unless_real;
  }
};

/// Whether the square root of this `norm(z)` is `hypotenuse(z)`, to the bit.
template <class R>
CRUNCH_INLINE bool is_ordinary_power(R power) {
  constexpr R most = Limits<R>::squarable * Limits<R>::squarable / 4;
  return (power <= most) & (power >= 1 / most);
}

template <class R>
CRUNCH_INLINE R hypotenuse(const Complex<R>& z) {
  const Rescaled<R> scaled(z);
  return scaled.magnitude() * scaled.unit;
}

}  // namespace crunch::detail::magnitudes
