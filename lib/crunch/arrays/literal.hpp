#pragma once

#include <concepts>
#include <cstdint>
#include <variant>

#include "crunch/core/scalar.hpp"

namespace crunch {

/// A constant of any type. One that is made from an integer is exact in all 64 bits. It takes the type that
/// it is used with as an array would, by a conversion.
struct Literal {
  std::variant<c128, std::int64_t, std::uint64_t> value;

  constexpr Literal(double re = 0, double im = 0) : value(c128{re, im}) {}
  constexpr Literal(c128 number) : value(number) {}
  template <std::signed_integral I>
  constexpr Literal(I number) : value(std::int64_t{number}) {}
  template <std::unsigned_integral I>
  constexpr Literal(I number) : value(std::uint64_t{number}) {}

  bool operator==(const Literal&) const = default;
};

}  // namespace crunch
