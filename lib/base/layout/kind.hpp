#pragma once

#include "crunch/core/type.hpp"

namespace crunch {

/// What the numbers of an array stand for. Kernels see a boolean as 0 or 1, and an integer as a double.
enum class Kind { boolean, integer, floating };

/// In a file, a boolean takes a byte, and an integer is an int64.
[[nodiscard]] constexpr Index stored_element_bytes(Kind kind, Type type) {
  return kind == Kind::boolean ? 1 : type.bytes();
}

[[nodiscard]] constexpr std::string_view type_name(Kind kind, Type type) {
  if (kind == Kind::floating) return type.name();
  return kind == Kind::boolean ? "bool" : "i64";
}

}  // namespace crunch
