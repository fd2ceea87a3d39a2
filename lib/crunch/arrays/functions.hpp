#pragma once

#include <array>
#include <string_view>

#include "crunch/core/type.hpp"

namespace crunch {

/// The elementwise functions, with the meanings that NumPy 2 gives them. All operands of a call have one
/// type. A truth value is 0 or 1, and `where(c, a, b)` takes `a` where `c` is not zero.
enum class Function {
  // Of one operand.
  negative,
  conj,
  real,
  imag,
  abs,
  abs_squared,
  angle,
  sqrt,
  square,
  exp,
  log,
  log2,
  log10,
  sin,
  cos,
  tan,
  sign,
  floor,
  ceil,
  isnan,
  isfinite,
  // Of two.
  add,
  subtract,
  multiply,
  divide,
  power,
  remainder,
  arctan2,
  hypot,
  minimum,
  maximum,
  equal,
  not_equal,
  less,
  less_equal,
  make_complex,
  // Of three.
  where,
};

inline constexpr int function_count = static_cast<int>(Function::where) + 1;

[[nodiscard]] constexpr std::string_view name_of(Function function) {
  constexpr std::array<std::string_view, function_count> names{
      "negative",  "conj",  "real",       "imag",         "abs",      "abs_squared", "angle",    "sqrt",
      "square",    "exp",   "log",        "log2",         "log10",    "sin",         "cos",      "tan",
      "sign",      "floor", "ceil",       "isnan",        "isfinite", "add",         "subtract", "multiply",
      "divide",    "power", "remainder",  "arctan2",      "hypot",    "minimum",     "maximum",  "equal",
      "not_equal", "less",  "less_equal", "make_complex", "where"};
  return names[static_cast<int>(function)];
}

[[nodiscard]] constexpr int arity_of(Function function) {
  if (function == Function::where) return 3;
  return function >= Function::add ? 2 : 1;
}

[[nodiscard]] constexpr bool takes_complex(Function function) {
  switch (function) {
    case Function::floor:
    case Function::ceil:
    case Function::remainder:
    case Function::arctan2:
    case Function::hypot:
    case Function::minimum:
    case Function::maximum:
    case Function::less:
    case Function::less_equal:
    case Function::make_complex:
      return false;
    default:
      return true;
  }
}

[[nodiscard]] constexpr Type result_type(Function function, Type operands) {
  switch (function) {
    case Function::real:
    case Function::imag:
    case Function::abs:
    case Function::abs_squared:
    case Function::angle:
    case Function::isnan:
    case Function::isfinite:
    case Function::equal:
    case Function::not_equal:
    case Function::less:
    case Function::less_equal:
      return operands.real();
    case Function::make_complex:
      return operands.complex();
    default:
      return operands;
  }
}

}  // namespace crunch
