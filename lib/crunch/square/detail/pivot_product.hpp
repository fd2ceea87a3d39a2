#pragma once

#include <algorithm>
#include <cstring>
#include <numbers>

#include "crunch/solve/detail/arithmetic.hpp"

namespace crunch::square {

/// A number as `value` times 2 to the `exponent`. The larger part of `value` lies from 1 to 4, unless the
/// number is subnormal or not finite.
template <class T>
struct Normalised {
  using R = Real<T>;

  T value;
  int exponent;
  /// What the number was multiplied by.
  R scale;

  CRUNCH_INLINE explicit Normalised(const T& number) {
    constexpr int fraction_bits = std::numeric_limits<R>::digits - 1;
    constexpr int bias = std::numeric_limits<R>::max_exponent - 1;
    R size = std::abs(real_part(number));
    if constexpr (is_complex<T>) size = std::max(size, std::abs(number.im));
    std::conditional_t<sizeof(R) == 4, std::uint32_t, std::uint64_t> bits = 0;
    memcpy(&bits, &size, sizeof(R));
    exponent = std::min(static_cast<int>(bits >> fraction_bits) - bias, bias - 1);
    bits = static_cast<decltype(bits)>(bias - exponent) << fraction_bits;
    memcpy(&scale, &bits, sizeof(R));
    value = number * scale;
  }
};

/// Where the determinants of a launch go.
template <class T>
struct DeterminantResults {
  T* values;
  /// If it isn't null, `values` gets the signs.
  Real<T>* logarithms;
};

/// The product of the pivots, with an exponent of its own.
template <class T>
class PivotProduct {
 public:
  /// `is_exchange` says that the pivot came to the diagonal by an odd permutation.
  CRUNCH_INLINE void multiply(const Normalised<T>& pivot, bool is_exchange) {
    const Normalised<T> product(mantissa_ * pivot.value);
    mantissa_ = product.value * R(is_exchange ? -1 : 1);
    exponent_ += pivot.exponent + product.exponent;
  }

  [[nodiscard]] CRUNCH_INLINE bool is_zero() const { return magnitude(mantissa_) == 0; }

  CRUNCH_INLINE void store(const DeterminantResults<T>& results, Index item) const {
    if (results.logarithms == nullptr) {
      results.values[item] = is_zero() ? T{} : value();
      return;
    }
    R size = std::abs(real_part(mantissa_));
    T sign = scalar_cast<T>(real_part(mantissa_) < 0 ? R(-1) : real_part(mantissa_) > 0 ? R(1) : size);
    if constexpr (is_complex<T>) {
      size = std::sqrt(norm(mantissa_));
      sign = is_zero() ? T{} : T{mantissa_.re / size, mantissa_.im / size};
    }
    results.values[item] = sign;
    results.logarithms[item] = mul_add(static_cast<R>(exponent_), R{std::numbers::ln2_v<R>}, std::log(size));
  }

 private:
  using R = Real<T>;

  [[nodiscard]] CRUNCH_INLINE T value() const {
    if constexpr (is_complex<T>) {
      return {std::ldexp(mantissa_.re, exponent_), std::ldexp(mantissa_.im, exponent_)};
    } else {
      return std::ldexp(mantissa_, exponent_);
    }
  }

  T mantissa_ = scalar_cast<T>(1.0);
  int exponent_ = 0;
};

}  // namespace crunch::square
