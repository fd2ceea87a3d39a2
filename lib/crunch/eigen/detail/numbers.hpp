#pragma once

// The routines of this folder are written once, for a scalar and for a SIMD pack that holds the same element
// of several matrices (team/cpu/batch_pack.hpp). So they `choose` where scalar code would branch, and an
// index that depends on the data is a real number. Nothing that they compute depends on the sign of a zero.

#include <algorithm>
#include <cstring>

#include "crunch/solve/detail/arithmetic.hpp"
#include "crunch/team/detail/instructions/inverse_root.hpp"

namespace crunch::eigen {

template <class R>
struct Limits : std::numeric_limits<R> {};

template <class R>
  requires requires { typename R::Scalar; }
struct Limits<R> : std::numeric_limits<typename R::Scalar> {};

/// `bool`, or one for each matrix of a pack.
template <class T>
using Truth = decltype(Real<T>{} < Real<T>{});

/// A sum of squares below this has lost digits to underflow. Beside a normalised matrix it counts as zero.
template <class R>
CRUNCH_INLINE R least_square() {
  return Limits<R>::min() / Limits<R>::epsilon();
}

using std::abs;
using std::max;
using std::min;
using std::sqrt;

CRUNCH_INLINE bool any_of(bool truth) { return truth; }

/// The greatest power of two up to `a`, which is normal and positive, or infinite.
template <std::floating_point R>
CRUNCH_INLINE R binade(R a) {
  std::conditional_t<sizeof(R) == 4, std::uint32_t, std::uint64_t> bits = 0;
  memcpy(&bits, &a, sizeof(R));
  bits = bits >> (Limits<R>::digits - 1) << (Limits<R>::digits - 1);
  memcpy(&a, &bits, sizeof(R));
  return a;
}

// The least and the greatest index of a pack, and the element at each matrix's own index.
template <std::floating_point R>
CRUNCH_INLINE int lowest(R index) {
  return static_cast<int>(index);
}

template <std::floating_point R>
CRUNCH_INLINE int highest(R index) {
  return static_cast<int>(index);
}

template <std::floating_point R>
CRUNCH_INLINE R get(const R* array, R index) {
  return array[static_cast<int>(index)];
}

template <std::floating_point R>
CRUNCH_INLINE void set_if(bool truth, R* array, R index, R value) {
  if (truth) array[static_cast<int>(index)] = value;
}

/// What callers are told of an index: an `int`, or a pack of reals.
template <class R>
CRUNCH_INLINE auto as_index(const R& index) {
  if constexpr (std::floating_point<R>) {
    return static_cast<int>(index);
  } else {
    return index;
  }
}

/// For `Lockstep::reduce`.
struct Greater {
  template <class R>
  CRUNCH_INLINE R operator()(const R& a, const R& b) const {
    return max(a, b);
  }
};

/// `a * s + c`, for a real `s`.
template <class T>
CRUNCH_INLINE T add_scaled(const T& a, const Real<T>& s, const T& c) {
  if constexpr (is_complex<T>) {
    return {mul_add(a.re, s, c.re), mul_add(a.im, s, c.im)};
  } else {
    return mul_add(a, s, c);
  }
}

/// `|a|² + sum`.
template <class T>
CRUNCH_INLINE Real<T> add_square(const T& a, const Real<T>& sum = {}) {
  if constexpr (is_complex<T>) {
    return mul_add(a.re, a.re, mul_add(a.im, a.im, sum));
  } else {
    return mul_add(a, a, sum);
  }
}

template <class T>
CRUNCH_INLINE T divided(const T& a, const Real<T>& b) {
  if constexpr (is_complex<T>) {
    return {a.re / b, a.im / b};
  } else {
    return a / b;
  }
}

/// The larger magnitude of its parts, or infinity if one is NaN.
template <class T>
CRUNCH_INLINE Real<T> peak_of(const T& a) {
  using R = Real<T>;
  if constexpr (is_complex<T>) {
    return max(peak_of(a.re), peak_of(a.im));
  } else {
    return choose(abs(a) <= R(Limits<R>::max()), abs(a), R(Limits<R>::infinity()));
  }
}

/// A result as it is stored: NaN unless it `is_good`, and never a negative zero, whose sign would show how
/// long its neighbours iterated.
template <class T>
CRUNCH_INLINE T result_or_nan(const Truth<T>& is_good, const T& value) {
  using R = Real<T>;
  if constexpr (is_complex<T>) {
    return {result_or_nan(is_good, value.re), result_or_nan(is_good, value.im)};
  } else {
    return choose(is_good, value + R(0), R(Limits<R>::quiet_NaN()));
  }
}

/// The power of two that numbers are divided by, so that the largest lies from 1 to 2 and no square
/// overflows. Subnormal numbers end up smaller, but no smaller than ε.
template <class R>
struct Unit {
  /// Infinite if any of the numbers is not finite.
  R value;

  [[nodiscard]] CRUNCH_INLINE static Unit of(const R& peak) {
    return {binade(max(peak, R(Limits<R>::min())))};
  }
  [[nodiscard]] CRUNCH_INLINE Truth<R> is_finite() const { return value <= R(Limits<R>::max()); }

  /// `a` times this unit over `other`, though that ratio may lie beyond the range.
  template <class T>
  [[nodiscard]] CRUNCH_INLINE T over(const Unit& other, const T& a) const {
    const R ratio = Unit::of(min(value / other.value, R(Limits<R>::max()))).value;
    return a * ratio * (value / (other.value * ratio));
  }
};

}  // namespace crunch::eigen
