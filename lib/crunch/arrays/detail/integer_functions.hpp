#pragma once

// Each Function of i64 and u64. Narrower integers are widened first, and their results are narrowed. What may
// overflow is computed without a sign, so that it wraps.

#include "crunch/arrays/detail/elements.hpp"
#include "crunch/arrays/functions.hpp"

namespace crunch::detail::arrays {

template <std::integral I>
CRUNCH_INLINE bool is_negative(I a) {
  return std::is_signed_v<I> && static_cast<i64>(a) < 0;
}

template <std::integral I>
CRUNCH_INLINE I negated(I a) {
  return static_cast<I>(u64{0} - a);
}

/// `floor_divide`, `remainder` or `fmod`.
template <Function F, std::integral I>
CRUNCH_INLINE I whole_division(I a, I b) {
  if (b == 0) return 0;
  // The least integer over -1 would trap.
  if (is_negative(b) && b + 1 == 0) return F == Function::floor_divide ? negated(a) : 0;
  const I rest = a % b;
  const bool is_rounded_up = rest != 0 && is_negative(rest) != is_negative(b);
  if (F == Function::floor_divide) return a / b - (is_rounded_up ? 1 : 0);
  return F == Function::remainder && is_rounded_up ? rest + b : rest;
}

template <std::integral I>
CRUNCH_INLINE I whole_power(I a, I b) {
  if (is_negative(b) && a != 1 && negated(a) != 1) return 0;
  u64 product = 1;
  for (u64 square = a, bits = b; bits > 0; bits /= 2, square *= square) {
    if (bits % 2 == 1) product *= square;
  }
  return static_cast<I>(product);
}

template <Function F, std::integral I>
CRUNCH_INLINE I formula(I a, [[maybe_unused]] I b) {
  [[maybe_unused]] const auto left = static_cast<u64>(a);
  [[maybe_unused]] const auto right = static_cast<u64>(b);
  if constexpr (F == Function::negative) return negated(a);
  if constexpr (F == Function::abs) return is_negative(a) ? negated(a) : a;
  if constexpr (F == Function::sign) return static_cast<I>(a > 0 ? 1 : a == 0 ? 0 : -1);
  if constexpr (F == Function::add) return static_cast<I>(left + right);
  if constexpr (F == Function::subtract) return static_cast<I>(left - right);
  if constexpr (F == Function::multiply) return static_cast<I>(left * right);
  if constexpr (F == Function::power) return whole_power(a, b);
  if constexpr (F == Function::remainder || F == Function::floor_divide || F == Function::fmod) {
    return whole_division<F>(a, b);
  }
  if constexpr (F == Function::minimum) return a < b ? a : b;
  if constexpr (F == Function::maximum) return a > b ? a : b;
  if constexpr (F == Function::bitwise_and) return a & b;
  if constexpr (F == Function::bitwise_or) return a | b;
  if constexpr (F == Function::bitwise_xor) return a ^ b;
  if constexpr (F == Function::left_shift) return static_cast<I>(right < 64 ? left << right : 0);
  if constexpr (F == Function::right_shift)
    return right < 64 ? a >> right : static_cast<I>(is_negative(a) ? -1 : 0);
}

}  // namespace crunch::detail::arrays
