#pragma once

#include <bit>
#include <cstdint>

#include "crunch/core/macros.hpp"

namespace crunch {

struct Division {
  int quotient;
  int remainder;
};

/// Divides a non-negative int by a positive one with a multiplication and a shift. A GPU has no
/// integer divider, and spends about twenty instructions on `/`.
class Divisor {
 public:
  constexpr Divisor() : Divisor(1) {}
  constexpr explicit Divisor(int value)
      : value_(value),
        shift_(31 + static_cast<int>(std::bit_width(static_cast<unsigned>(value - 1)))),
        factor_(static_cast<std::uint32_t>(((std::uint64_t{1} << shift_) + value - 1) / value)) {}

  [[nodiscard]] CRUNCH_INLINE constexpr int value() const { return value_; }

  [[nodiscard]] CRUNCH_INLINE constexpr Division divide(int number) const {
    const int quotient = static_cast<int>(std::uint64_t{factor_} * static_cast<unsigned>(number) >> shift_);
    return {quotient, number - quotient * value_};
  }

  /// The same, but a negative `number` is allowed, and gives nonsense. That spares a branch where such a
  /// result is thrown away.
  [[nodiscard]] CRUNCH_INLINE constexpr Division divide_any(int number) const {
    const auto bits = static_cast<unsigned>(number);
    const auto quotient = static_cast<unsigned>(std::uint64_t{factor_} * bits >> shift_);
    return {static_cast<int>(quotient), static_cast<int>(bits - quotient * value_)};
  }

 private:
  int value_;
  int shift_;
  std::uint32_t factor_;
};

}  // namespace crunch
