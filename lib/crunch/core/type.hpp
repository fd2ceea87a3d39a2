#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "crunch/core/scalar.hpp"

namespace crunch {

/// The types whose values are whole numbers. A boolean is a byte that holds 0 or 1.
enum class Exact : std::uint8_t { no, boolean, i8, u8, i16, u16, i32, u32, i64, u64 };

/// The type of an array's elements, as a value. Transforms and linear algebra take the four floating ones.
/// `{.exact = Exact::i16}` is NumPy's int16; such a type is neither double nor complex.
struct Type {
  bool is_double = false;
  bool is_complex = false;
  Exact exact = Exact::no;

  [[nodiscard]] constexpr bool is_floating() const { return exact == Exact::no; }
  [[nodiscard]] constexpr bool is_boolean() const { return exact == Exact::boolean; }
  [[nodiscard]] constexpr bool is_integer() const { return exact > Exact::boolean; }
  [[nodiscard]] constexpr bool is_unsigned() const {
    return exact == Exact::u8 || exact == Exact::u16 || exact == Exact::u32 || exact == Exact::u64;
  }

  [[nodiscard]] constexpr Index parts() const { return is_complex ? 2 : 1; }

  [[nodiscard]] constexpr Index bytes() const {
    if (is_floating()) return (is_double ? 8 : 4) * parts();
    return is_boolean() ? 1 : Index{1} << (static_cast<int>(exact) - static_cast<int>(Exact::i8)) / 2;
  }

  [[nodiscard]] constexpr Type real() const { return {is_double, false, exact}; }
  /// Of a floating type.
  [[nodiscard]] constexpr Type complex() const { return {is_double, true}; }

  [[nodiscard]] constexpr std::string_view name() const {
    constexpr std::array<std::string_view, 10> names{"",    "bool", "i8",  "u8",  "i16",
                                                     "u16", "i32",  "u32", "i64", "u64"};
    if (!is_floating()) return names[static_cast<int>(exact)];
    if (is_complex) return is_double ? "c128" : "c64";
    return is_double ? "f64" : "f32";
  }

  bool operator==(const Type&) const = default;
};

inline constexpr std::array<Type, 4> all_types{{{false, false}, {true, false}, {false, true}, {true, true}}};

/// Calls `f` with a zero of the C++ type that a floating `type` names.
template <class F>
auto with_type(Type type, const F& f) {
  if (type.is_complex) return type.is_double ? f(c128{}) : f(c64{});
  return type.is_double ? f(f64{}) : f(f32{});
}

}  // namespace crunch
