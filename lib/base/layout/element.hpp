#pragma once

#include <cstdint>
#include <cstring>

#include "base/layout/types.hpp"

namespace crunch {

/// An IEEE 754 number of 16 bits.
struct Half {
  std::uint16_t bits;
};

CRUNCH_INLINE float value_of(Half half) {
  // Moving the fields to a float's places and rescaling is right for subnormal numbers too.
  std::uint32_t bits = (half.bits & 0x8000U) << 16 | (half.bits & 0x7fffU) << 13;
  if ((half.bits & 0x7c00U) == 0x7c00U) bits |= 0x7f800000U;
  float value = 0;
  memcpy(&value, &bits, sizeof value);
  return value * 0x1p112F;
}

template <class S>
CRUNCH_INLINE S value_of(S number) {
  return number;
}

enum class Number { signed_integer, unsigned_integer, floating };

/// An element as it is read from a file and crosses the bus: one number in native byte order, or two.
struct Element {
  Number number = Number::floating;
  /// The bytes of one number: 1, 2, 4 or 8.
  Index width = 4;
  bool is_complex = false;

  [[nodiscard]] constexpr Index parts() const { return is_complex ? 2 : 1; }
  [[nodiscard]] constexpr Index bytes() const { return width * parts(); }

  /// The floating type that a subcommand computes it in, unless the user asks for another precision.
  [[nodiscard]] constexpr Type working_type() const {
    return {width > (number == Number::floating ? 4 : 2), is_complex};
  }

  /// The integer type of a real integer, and else the working type.
  [[nodiscard]] constexpr Type own_type() const {
    for (const Type type : dtype::all) {
      const Number own = type.is_unsigned() ? Number::unsigned_integer : Number::signed_integer;
      if (type.is_integer() && *this == Element{own, type.bytes()}) return type;
    }
    return working_type();
  }

  bool operator==(const Element&) const = default;
};

/// A boolean is a signed byte, as in h5py's files.
[[nodiscard]] constexpr Element element_of(Type type) {
  if (type.is_floating()) return {Number::floating, type.real().bytes(), type.is_complex};
  return {type.is_unsigned() ? Number::unsigned_integer : Number::signed_integer, type.bytes()};
}

/// Calls `f` with a zero of the C++ type of `element`'s numbers.
template <class F>
auto with_number(const Element& element, const F& f) {
  const bool is_signed = element.number == Number::signed_integer;
  if (element.number == Number::floating) {
    if (element.width == 2) return f(Half{});
    return element.width == 4 ? f(float{}) : f(double{});
  }
  if (element.width == 1) return is_signed ? f(std::int8_t{}) : f(std::uint8_t{});
  if (element.width == 2) return is_signed ? f(std::int16_t{}) : f(std::uint16_t{});
  if (element.width == 4) return is_signed ? f(std::int32_t{}) : f(std::uint32_t{});
  return is_signed ? f(std::int64_t{}) : f(std::uint64_t{});
}

}  // namespace crunch
