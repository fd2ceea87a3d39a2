#include "engine/language/elementwise.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "engine/language/alignment.hpp"
#include "engine/language/constant_arithmetic.hpp"
#include "engine/language/units.hpp"
#include "engine/ops/arrays/elementwise.hpp"

namespace crunch::language {
namespace {

constexpr DataType integer_type{Kind::integer, {.is_double = true}};

bool is_among(Function function, std::initializer_list<Function> functions) {
  return std::ranges::count(functions, function) > 0;
}

bool gives_truths(Function function) {
  using enum Function;
  return is_among(function, {isnan, isfinite, equal, not_equal, less, less_equal});
}

bool keeps_integers(Function function) {
  using enum Function;
  return is_among(function, {negative, conj, real, imag, abs, abs_squared, square, sign, floor, ceil, add,
                             subtract, multiply, power, remainder, minimum, maximum, where});
}

Kind kind_of(const Number& number) {
  if (number.sort == Number::Sort::boolean) return Kind::boolean;
  return number.is_whole() ? Kind::integer : Kind::floating;
}

/// The same values in another of the kernels' types.
Array stored_as(Array array, Type type) {
  if (array.data.type == type) return array;
  Builder& builder = *array.builder;
  if (array.data.kind == Kind::floating && type.is_double && !array.data.type.is_double) ++builder.widenings;
  return builder
      .call("convert", ops::make_convert(builder.value_of(array), type), {array}, array.data.kind)[0]
      .in_units(array.units);
}

Array launched(Builder& builder, Function function, const std::vector<Object>& arguments, DataType data) {
  const std::string name(name_of(function));
  if (data.type.is_complex && !takes_complex(function)) throw InputError(name + " takes no complex numbers");
  std::vector<ops::Argument> values;
  std::vector<Array> operands;
  Shape shape;
  for (const Object& argument : arguments) {
    if (argument.is_number()) {
      values.emplace_back(argument.number.value);
      continue;
    }
    const auto both = ops::broadcast(shape, argument.array.shape());
    if (!both)
      throw InputError(fmt::format("the shapes {} and {} don't broadcast", to_string(shape),
                                   to_string(argument.array.shape())));
    shape = require_possible(*both);
    values.emplace_back(builder.value_of(operands.emplace_back(stored_as(argument.array, data.type))));
  }
  const Kind kind = gives_truths(function) ? Kind::boolean : data.kind;
  require_aligned(operands);
  const std::string units = units_of(function, arguments);
  return builder.call(name, ops::make_elementwise(function, values, data.type), operands, kind)[0].in_units(
      units);
}

/// What needs no kernel, or a better one.
std::optional<Array> shortcut(Function function, const std::vector<Object>& arguments, DataType data) {
  if (!arguments[0].is_array()) return std::nullopt;
  Array x = arguments[0].array;
  if (function == Function::conj) {
    x.is_conjugated = x.is_complex() && !x.is_conjugated;
    return x;
  }
  if (function == Function::real && !x.is_complex()) return x;
  const auto& magnitudes = x.builder->magnitudes;
  if (function == Function::square && magnitudes.contains(x.base) &&
      x.view == ops::View::of_all(magnitudes.at(x.base).shape())) {
    return converted(apply(Function::abs_squared, {magnitudes.at(x.base)}), data);
  }
  if (function != Function::power || !arguments[1].is_number()) return std::nullopt;
  const c128 exponent = arguments[1].number.value;
  if (data.kind != Kind::floating && exponent.re < 0)
    throw InputError("integers can't be raised to a negative integer power");
  if (exponent == c128{2, 0}) return apply(Function::square, {converted(x, data)});
  if (exponent == c128{0.5, 0}) return apply(Function::sqrt, {converted(x, data)});
  return std::nullopt;
}

Array as_truths(const Array& array) {
  return array.data.kind == Kind::boolean ? array : apply(Function::not_equal, {array, 0});
}

}  // namespace

DataType common_type(const Builder& builder, const std::vector<Object>& objects) {
  Kind kind = Kind::boolean;
  Type type;
  bool has_precision = false;
  for (const Object& object : objects) {
    DataType own = object.array.data;
    if (object.is_number()) {
      own = {kind_of(object.number), object.number.is_whole() ? integer_type.type : builder.made_type().type};
      own.type.is_complex = object.number.sort == Number::Sort::complex;
    }
    kind = std::max(kind, own.kind);
    type.is_complex |= own.type.is_complex;
    if (own.kind == Kind::boolean || (object.is_number() && !object.number.is_numpy)) continue;
    has_precision = true;
    type.is_double |= own.type.is_double;
  }
  if (!has_precision) type.is_double = kind != Kind::boolean;
  return {kind, type};
}

Array converted(const Array& array, DataType to) {
  if (to.kind == Kind::boolean) return as_truths(array);
  Array result = stored_as(array, to.type);
  if (to.kind == Kind::integer && array.data.kind == Kind::floating) {
    result = where(apply(Function::less, {result, 0}), apply(Function::ceil, {result}),
                   apply(Function::floor, {result}));
  }
  result.data.kind = to.kind;
  return result;
}

Array as_floating(const Array& array) {
  return array.data.kind == Kind::floating ? array : converted(array, {});
}

Object apply(Builder& builder, Function function, std::vector<Object> arguments) {
  if (const auto number = constant_function(function, arguments)) return *number;
  const bool has_only_numbers = std::ranges::all_of(arguments, &Object::is_number);
  for (Object& argument : arguments) {
    if (has_only_numbers || !argument.is_number()) argument = builder.array_of(argument);
  }
  const bool chooses = function == Function::where;
  DataType data = common_type(builder, {arguments.begin() + (chooses ? 1 : 0), arguments.end()});
  if (chooses) arguments[0] = as_truths(builder.array_of(arguments[0]));
  if (data.kind == Kind::boolean) {
    if (is_among(function, {Function::negative, Function::subtract}))
      throw InputError("booleans can't be subtracted; use ~ or ^");
    if (function == Function::add) function = Function::maximum;
    if (is_among(function, {Function::square, Function::power, Function::remainder})) data = integer_type;
  }
  if (data.kind != Kind::floating && !keeps_integers(function) && !gives_truths(function)) data = {};
  if (auto array = shortcut(function, arguments, data)) return *array;
  const Array result = launched(builder, function, arguments, data);
  if (function == Function::abs) builder.magnitudes.emplace(result.base, arguments[0].array);
  if (function == Function::abs || function == Function::abs_squared) {
    builder.fusion.note_magnitude(result, arguments[0].array,
                                  function == Function::abs ? Keep::abs : Keep::power);
  }
  if (function == Function::multiply && arguments[0].is_array() && arguments[1].is_array()) {
    builder.fusion.note_product(result, arguments[0].array, arguments[1].array);
  }
  return result;
}

Array apply(Function function, const std::vector<Object>& arguments) {
  return apply(*std::ranges::find_if(arguments, &Object::is_array)->array.builder, function, arguments).array;
}

Object operate(Builder& builder, const std::string& symbol, const Object& a, const Object& b) {
  using enum Function;
  static const std::map<std::string, Function> functions{
      {"+", add},         {"-", subtract},    {"*", multiply},   {"/", divide},  {"**", power},
      {"%", remainder},   {"==", equal},      {"!=", not_equal}, {"<", less},    {">", less},
      {"<=", less_equal}, {">=", less_equal}, {"&", minimum},    {"|", maximum}, {"^", not_equal}};
  if (a.is_number() && b.is_number()) return python_operation(symbol, a.number, b.number);
  if (!a.is_array() && !b.is_array()) {
    if (symbol != "+")
      throw InputError(fmt::format("{} doesn't take {} and {}", symbol, a.describe(), b.describe()));
    Object both = Object::tuple(a.sequence());
    both.is_list = a.is_list;
    both.items.insert(both.items.end(), b.sequence().begin(), b.sequence().end());
    return both;
  }
  if (symbol == "//") throw InputError("// takes only constants; for arrays, use floor(a / b)");
  if (symbol.find_first_of("&|^") == 0 &&
      common_type(builder, {builder.array_of(a), builder.array_of(b)}).kind != Kind::boolean) {
    throw InputError(symbol + " takes only booleans; comparisons beside it need brackets");
  }
  return apply(builder, functions.at(symbol), symbol[0] == '>' ? std::vector{b, a} : std::vector{a, b});
}

Array operator+(const Object& a, const Object& b) { return apply(Function::add, {a, b}); }
Array operator-(const Object& a, const Object& b) { return apply(Function::subtract, {a, b}); }
Array operator*(const Object& a, const Object& b) { return apply(Function::multiply, {a, b}); }
Array operator/(const Object& a, const Object& b) { return apply(Function::divide, {a, b}); }

Array where(const Array& condition, const Object& a, const Object& b) {
  return apply(Function::where, {condition, a, b});
}

Array logical_not(const Array& truths) { return apply(Function::equal, {truths, Object::truth(false)}); }

}  // namespace crunch::language
