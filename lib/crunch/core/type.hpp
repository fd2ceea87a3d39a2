#pragma once

#include <array>
#include <string_view>

#include "crunch/core/scalar.hpp"

namespace crunch {

/// One of the four types that kernels work in, as a value.
struct Type {
  bool is_double = false;
  bool is_complex = false;

  [[nodiscard]] constexpr Index parts() const { return is_complex ? 2 : 1; }
  [[nodiscard]] constexpr Index bytes() const { return (is_double ? 8 : 4) * parts(); }
  [[nodiscard]] constexpr Type real() const { return {is_double, false}; }
  [[nodiscard]] constexpr Type complex() const { return {is_double, true}; }

  [[nodiscard]] constexpr std::string_view name() const {
    if (is_complex) return is_double ? "c128" : "c64";
    return is_double ? "f64" : "f32";
  }

  bool operator==(const Type&) const = default;
};

inline constexpr std::array<Type, 4> all_types{{{false, false}, {true, false}, {false, true}, {true, true}}};

/// Calls `f` with a zero of the C++ type that `type` names.
template <class F>
auto with_type(Type type, const F& f) {
  if (type.is_complex) return type.is_double ? f(c128{}) : f(c64{});
  return type.is_double ? f(f64{}) : f(f32{});
}

}  // namespace crunch
