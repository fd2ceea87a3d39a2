#include "engine/language/elementwise.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "engine/language/alignment.hpp"
#include "engine/language/constant_arithmetic.hpp"
#include "engine/language/reductions.hpp"
#include "engine/language/units.hpp"
#include "engine/ops/arrays/elementwise.hpp"
#include "engine/ops/arrays/sign_check.hpp"
#include "engine/references/elementwise.hpp"

namespace crunch::language {
namespace {

bool is_exact(const Object& object) {
  return object.is_number() ? object.number.is_whole() : !object.array.type.is_floating();
}

/// The type in which an array of booleans or integers is compared with a number or another such array. That
/// is exact, though no type may hold both. A number beyond the array's range is replaced by an infinity.
Type exact_comparison_type(const Builder& builder, std::vector<Object>& arguments) {
  const auto number = std::ranges::find_if(arguments, &Object::is_number);
  if (number == arguments.end()) {
    const Type common = common_type(builder, arguments);
    return common.is_floating() ? dtype::int64 : common;
  }
  const Type type = std::ranges::find_if(arguments, &Object::is_array)->array.type;
  if (is_in_range(type, number->number.whole)) return type;
  *number = std::copysign(std::numeric_limits<double>::infinity(), number->number.value.re);
  return dtype::float32;
}

/// The argument in this `place`, as `function` takes it when it computes in `type`.
Object as_operand(Builder& builder, Function function, std::size_t place, const Object& argument, Type type) {
  if (function == Function::where && place == 0) return argument;
  // Kernels compare int64 with uint64 as they are.
  const bool stays = is_comparison(function) && type == dtype::int64 && argument.array.type == dtype::uint64;
  return stays ? argument : converted(builder, argument, type);
}

Number folded(Function function, const std::vector<Object>& operands, Type type) {
  graph::Values values;
  for (const Object& operand : operands) values.push_back(operand.number.as_value());
  return Number::of_value(reference::exact_function(function, type, values), value_type(function, type));
}

Array launched(Builder& builder, Function function, const std::vector<Object>& operands, Type type) {
  std::vector<ops::Argument> arguments;
  std::vector<Array> arrays;
  Shape shape;
  for (const Object& operand : operands) {
    if (operand.is_number()) {
      arguments.emplace_back(operand.number.as_value());
      continue;
    }
    const auto both = ops::broadcast(shape, operand.array.shape());
    if (!both)
      throw InputError(fmt::format("the shapes {} and {} don't broadcast", to_string(shape),
                                   to_string(operand.array.shape())));
    shape = require_possible(*both);
    arguments.emplace_back(builder.value_of(arrays.emplace_back(operand.array)));
  }
  require_aligned(arrays);
  const std::string units = units_of(function, operands);
  return builder
      .call(std::string(name_of(function)), ops::make_elementwise(function, arguments, type), arrays)[0]
      .in_units(units);
}

/// What needs no kernel, or a better one.
std::optional<Array> shortcut(Function function, const std::vector<Object>& operands) {
  if (!operands[0].is_array()) return std::nullopt;
  Array x = operands[0].array;
  if (function == Function::conj) {
    x.is_conjugated = x.is_complex() && !x.is_conjugated;
    return x;
  }
  if (function == Function::real && !x.is_complex()) return x;
  const auto& magnitudes = x.builder->magnitudes;
  if (function == Function::square && magnitudes.contains(x.base) &&
      x.view == ops::View::of_all(magnitudes.at(x.base).shape())) {
    return apply(Function::abs_squared, {magnitudes.at(x.base)});
  }
  if (function != Function::power || !operands[1].is_number()) return std::nullopt;
  if (operands[1].number.value == c128{2, 0}) return apply(Function::square, {x});
  if (operands[1].number.value == c128{0.5, 0}) return apply(Function::sqrt, {x});
  return std::nullopt;
}

/// Tells the builder of the steps that a square or a transform may take in.
void note_for_fusion(Function function, const Array& result, const std::vector<Object>& operands) {
  Builder& builder = *result.builder;
  if (!result.type.is_floating()) return;
  if (function == Function::abs) builder.magnitudes.emplace(result.base, operands[0].array);
  if (function == Function::abs || function == Function::abs_squared)
    builder.fusion.note_magnitude(result, operands[0].array,
                                  function == Function::abs ? Keep::abs : Keep::power);
  if (function == Function::multiply && operands[0].is_array() && operands[1].is_array())
    builder.fusion.note_product(result, operands[0].array, operands[1].array);
}

Object joined_sequences(const std::string& symbol, const Object& a, const Object& b) {
  if (symbol != "+")
    throw InputError(fmt::format("{} doesn't take {} and {}", symbol, a.describe(), b.describe()));
  Object both = Object::tuple(a.sequence());
  both.is_list = a.is_list;
  both.items.insert(both.items.end(), b.sequence().begin(), b.sequence().end());
  return both;
}

/// Refuses a negative power of integers: a number at once, and an array once its least element is known.
Object whole_exponent(const Object& exponent) {
  const std::string refusal =
      "integers can't be raised to a negative integer power; write the power as a real";
  if (exponent.is_number()) {
    if (exponent.number.whole < 0) throw InputError(refusal);
    return exponent;
  }
  const Array& powers = exponent.array;
  if (!powers.type.is_integer() || powers.type.is_unsigned() || powers.size() == 0) return exponent;
  // This changes no power, but makes them all wait for the check.
  return apply(Function::maximum, {powers, least_unless_negative(powers, refusal)});
}

}  // namespace

Array least_unless_negative(const Array& integers, const std::string& refusal) {
  Builder& builder = *integers.builder;
  const Array least = reduced(ops::Reduction::min, integers, over_given(integers, {}, Object::truth(false)));
  const std::string message = fmt::format("line {}: {}", builder.line, refusal);
  return converted(builder.call("check", ops::make_sign_check(message), {converted(least, dtype::int64)})[0],
                   integers.type);
}

Array converted(const Array& array, Type to) {
  if (array.type == to) return array;
  Builder& builder = *array.builder;
  if (array.type.is_floating() && !array.type.is_double && to.is_double) ++builder.widenings;
  return builder.call("convert", ops::make_convert(builder.value_of(array), to), {array})[0].in_units(
      to.is_boolean() ? "" : array.units);
}

Object converted(Builder& builder, const Object& object, Type to) {
  if (object.is_number()) return as_scalar(object.number, to);
  return builder.array_of(object, to);
}

Array as_floating(const Array& array) {
  return array.type.is_floating() ? array : converted(array, array.builder->made_type());
}

Array as_least_floating(const Array& array) {
  return converted(array, least_floating_type(*array.builder, {array}));
}

Object apply(Builder& builder, Function function, std::vector<Object> arguments) {
  const bool has_only_numbers = std::ranges::all_of(arguments, &Object::is_number);
  for (Object& argument : arguments) {
    if (!argument.is_number()) argument = builder.array_of(argument);
  }
  const bool compares_exactly = is_comparison(function) && std::ranges::all_of(arguments, is_exact);
  if (compares_exactly && has_only_numbers) return folded(function, arguments, dtype::int64);
  if (function == Function::where)
    arguments[0] = has_only_numbers ? converted(builder, arguments[0], dtype::boolean)
                                    : builder.array_of(arguments[0], dtype::boolean);
  const Type type = compares_exactly ? exact_comparison_type(builder, arguments)
                                     : operand_type(builder, function, arguments);
  if (function == Function::power && !type.is_floating()) arguments[1] = whole_exponent(arguments[1]);
  std::vector<Object> operands;
  for (const Object& argument : arguments)
    operands.push_back(as_operand(builder, function, operands.size(), argument, type));
  if (has_only_numbers) return folded(function, operands, type);
  if (auto array = shortcut(function, operands)) return *array;
  const Array result = launched(builder, function, operands, type);
  note_for_fusion(function, result, arguments);
  return result;
}

Array apply(Function function, const std::vector<Object>& arguments) {
  return apply(*std::ranges::find_if(arguments, &Object::is_array)->array.builder, function, arguments).array;
}

Object operate(Builder& builder, const std::string& symbol, const Object& a, const Object& b) {
  using enum Function;
  static const std::map<std::string, Function> functions{
      {"+", add},         {"-", subtract},    {"*", multiply},    {"/", divide},      {"//", floor_divide},
      {"**", power},      {"%", remainder},   {"==", equal},      {"!=", not_equal},  {"<", less},
      {">", less},        {"<=", less_equal}, {">=", less_equal}, {"&", bitwise_and}, {"|", bitwise_or},
      {"^", bitwise_xor}, {"<<", left_shift}, {">>", right_shift}};
  if (a.is_python_number() && b.is_python_number()) return python_operation(symbol, a.number, b.number);
  const auto is_numpy = [](const Object& object) { return object.is_array() || object.number.type; };
  if (!is_numpy(a) && !is_numpy(b)) return joined_sequences(symbol, a, b);
  const auto is_floating = [](const Object& object) {
    return (object.is_number() || object.is_array()) && !is_exact(object);
  };
  if (symbol.find_first_of("&|^") == 0 && (is_floating(a) || is_floating(b)))
    throw InputError(symbol + " takes only booleans and integers; comparisons beside it need brackets");
  const bool is_mirrored = symbol == ">" || symbol == ">=";
  return apply(builder, functions.at(symbol), is_mirrored ? std::vector{b, a} : std::vector{a, b});
}

Object unary(Builder& builder, const std::string& symbol, const Object& operand) {
  if ((!operand.is_number() && !operand.is_array()) || (symbol == "~" && !is_exact(operand)))
    throw InputError(fmt::format("{} doesn't take {}", symbol, operand.describe()));
  if (operand.is_python_number()) return python_unary(symbol, operand.number);
  if (symbol == "+") return operand.is_array() ? Object(operand.array) : operand;
  return apply(builder, symbol == "~" ? Function::invert : Function::negative, {operand});
}

Array stored_in_place(const Array& before, const std::string& symbol, const Array& value) {
  const bool is_arithmetic =
      symbol == "+" || symbol == "-" || symbol == "*" || symbol == "**" || symbol == "@";
  const bool widens = is_arithmetic && !before.builder->wraps_integers && before.type.is_integer() &&
                      value.type == dtype::int64;
  if (value.shape() != before.shape() || (!widens && !casts_within_kind(value.type, before.type))) {
    throw InputError(fmt::format("{} can't be stored in {}; assign it with =", Object(value).describe(),
                                 Object(before).describe()));
  }
  return widens ? value : converted(value, before.type);
}

Array operator+(const Object& a, const Object& b) { return apply(Function::add, {a, b}); }
Array operator-(const Object& a, const Object& b) { return apply(Function::subtract, {a, b}); }
Array operator*(const Object& a, const Object& b) { return apply(Function::multiply, {a, b}); }
Array operator/(const Object& a, const Object& b) { return apply(Function::divide, {a, b}); }

Array where(const Array& condition, const Object& a, const Object& b) {
  return apply(Function::where, {condition, a, b});
}

Array logical_not(const Array& array) { return apply(Function::invert, {converted(array, dtype::boolean)}); }

}  // namespace crunch::language
