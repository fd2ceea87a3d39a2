#pragma once

#include <array>
#include <string_view>

#include "crunch/core/type.hpp"

namespace crunch {

/// The elementwise functions, with the meanings that NumPy 2 gives them. All operands of a call have one
/// type, and `where(c, a, b)` takes `a` where `c` is not zero.
///
/// Integers wrap in their own width. Their quotient and remainder by zero are 0, a shift by a negative count
/// is one beyond the width, and a negative power is rounded towards zero. Of booleans, `add` is "or",
/// `multiply` is "and", and `invert` is "not".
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
  isinf,
  signbit,
  rint,
  trunc,
  cbrt,
  exp2,
  expm1,
  log1p,
  arcsin,
  arccos,
  arctan,
  sinh,
  cosh,
  tanh,
  arcsinh,
  arccosh,
  arctanh,
  invert,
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
  floor_divide,
  fmod,
  fmin,
  fmax,
  copysign,
  nextafter,
  logaddexp,
  bitwise_and,
  bitwise_or,
  bitwise_xor,
  left_shift,
  right_shift,
  // Of three.
  where,
};

inline constexpr int function_count = static_cast<int>(Function::where) + 1;

namespace detail::functions {

/// Kinds of type, as bits.
inline constexpr unsigned booleans = 1;
inline constexpr unsigned integers = 2;
inline constexpr unsigned reals = 4;
inline constexpr unsigned complexes = 8;
inline constexpr unsigned floating = reals | complexes;
inline constexpr unsigned numbers = integers | floating;
inline constexpr unsigned ordered = booleans | integers | reals;
inline constexpr unsigned all = booleans | numbers;

struct Row {
  std::string_view name;
  unsigned takes;
};

/// In the order of Function.
inline constexpr std::array<Row, function_count> table{{
    {"negative", numbers},
    {"conj", all},
    {"real", all},
    {"imag", all},
    {"abs", all},
    {"abs_squared", numbers},
    {"angle", floating},
    {"sqrt", floating},
    {"square", numbers},
    {"exp", floating},
    {"log", floating},
    {"log2", floating},
    {"log10", floating},
    {"sin", floating},
    {"cos", floating},
    {"tan", floating},
    {"sign", numbers},
    {"floor", ordered},
    {"ceil", ordered},
    {"isnan", all},
    {"isfinite", all},
    {"isinf", all},
    {"signbit", reals},
    {"rint", numbers},
    {"trunc", ordered},
    {"cbrt", reals},
    {"exp2", floating},
    {"expm1", floating},
    {"log1p", floating},
    {"arcsin", floating},
    {"arccos", floating},
    {"arctan", floating},
    {"sinh", floating},
    {"cosh", floating},
    {"tanh", floating},
    {"arcsinh", floating},
    {"arccosh", floating},
    {"arctanh", floating},
    {"invert", booleans | integers},
    {"add", all},
    {"subtract", numbers},
    {"multiply", all},
    {"divide", floating},
    {"power", numbers},
    {"remainder", integers | reals},
    {"arctan2", reals},
    {"hypot", reals},
    {"minimum", ordered},
    {"maximum", ordered},
    {"equal", all},
    {"not_equal", all},
    {"less", ordered},
    {"less_equal", ordered},
    {"make_complex", reals},
    {"floor_divide", integers | reals},
    {"fmod", integers | reals},
    {"fmin", ordered},
    {"fmax", ordered},
    {"copysign", reals},
    {"nextafter", reals},
    {"logaddexp", reals},
    {"bitwise_and", booleans | integers},
    {"bitwise_or", booleans | integers},
    {"bitwise_xor", booleans | integers},
    {"left_shift", integers},
    {"right_shift", integers},
    {"where", all},
}};

}  // namespace detail::functions

[[nodiscard]] constexpr std::string_view name_of(Function function) {
  return detail::functions::table[static_cast<int>(function)].name;
}

[[nodiscard]] constexpr int arity_of(Function function) {
  if (function == Function::where) return 3;
  return function >= Function::add ? 2 : 1;
}

/// Whether its operands may have this type. Nothing is promoted: the sine of integers needs a conversion.
[[nodiscard]] constexpr bool takes(Function function, Type type) {
  using namespace detail::functions;
  const unsigned exact = type.is_boolean() ? booleans : integers;
  const unsigned inexact = type.is_complex ? complexes : reals;
  return (table[static_cast<int>(function)].takes & (type.is_floating() ? inexact : exact)) != 0;
}

[[nodiscard]] constexpr bool takes_complex(Function function) {
  return takes(function, {.is_complex = true});
}

[[nodiscard]] constexpr bool is_comparison(Function function) {
  return function >= Function::equal && function <= Function::less_equal;
}

[[nodiscard]] constexpr bool gives_truth(Function function) {
  return is_comparison(function) || (function >= Function::isnan && function <= Function::signbit);
}

/// NumPy's type of the result, which is also the one in a Chain.
[[nodiscard]] constexpr Type value_type(Function function, Type operands) {
  if (gives_truth(function)) return {.exact = Exact::boolean};
  if (function >= Function::real && function <= Function::angle) return operands.real();
  return function == Function::make_complex ? operands.complex() : operands;
}

/// The same, except that a truth value about floating operands is 0 or 1 in their real type.
[[nodiscard]] constexpr Type result_type(Function function, Type operands) {
  return gives_truth(function) && operands.is_floating() ? operands.real() : value_type(function, operands);
}

}  // namespace crunch
