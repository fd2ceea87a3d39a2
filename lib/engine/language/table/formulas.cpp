// The elementwise functions that are made of others.

#include <array>
#include <limits>
#include <numbers>
#include <ranges>

#include "engine/language/constant_arithmetic.hpp"
#include "engine/language/elementwise.hpp"
#include "engine/language/function_table.hpp"

namespace crunch::language {
namespace {

Array real_argument(const Given& given) {
  const Array x = given.array("x");
  if (x.is_complex()) throw InputError("real numbers are needed here, not " + given["x"].describe());
  return x;
}

Definition of_angles(const std::string& name, const char* help, double factor) {
  return {name + "(x)", help, [=](const Given& given) -> Object {
            const Object& x = given["x"];
            if (!x.is_python_number()) return as_least_floating(real_argument(given)) * factor;
            return as_scalar(Object(x.real() * factor).number);
          }};
}

Object sinc(const Given& given) {
  const Array angle = given.array("x") * std::numbers::pi;
  return where(apply(Function::equal, {angle, 0}), 1, apply(Function::sin, {angle}) / angle);
}

Definition of_infinity(const std::string& name, const char* help, double sign) {
  return {name + "(x)", help, [=](const Given& given) {
            return apply(Function::equal,
                         {real_argument(given), sign * std::numeric_limits<double>::infinity()});
          }};
}

Object fraction_and_whole(const Given& given) {
  const Array x = as_least_floating(real_argument(given));
  const Array whole = apply(Function::trunc, {x});
  const Array fraction = where(apply(Function::isinf, {x}), 0, x - whole);
  return Object::tuple({apply(Function::copysign, {fraction, x}), whole});
}

/// Three normal powers of two span the type's whole range. The largest part comes last, so that only that
/// product can be rounded.
Object times_power_of_two(const Given& given) {
  Array x = given.array("x1");
  Array rest = given.array("x2");
  if (x.is_complex() || rest.type.is_floating())
    throw InputError("ldexp takes real numbers, and integer powers");
  x = as_least_floating(x);
  rest = converted(rest, x.type);
  const int most = x.type.is_double ? 1022 : 126;
  std::array<Array, 3> parts;
  for (Array& part : parts) {
    part = apply(Function::minimum, {apply(Function::maximum, {rest, -most}), most});
    rest = rest - part;
  }
  for (const Array& part : std::views::reverse(parts)) x = x * apply(Function::exp2, {part});
  return x;
}

Object select_first(const Given& given) {
  Builder& builder = given.builder;
  const std::vector<Object>& conditions = given["condlist"].sequence();
  std::vector<Object> choices = given["choicelist"].sequence();
  if (conditions.empty() || conditions.size() != choices.size())
    throw InputError("select needs at least one condition, and a choice for each");
  choices.push_back(given["default"]);
  for (Object& choice : choices) {
    if (!choice.is_number()) choice = builder.array_of(choice);
  }
  Array chosen = builder.array_of(choices.back(), common_type(builder, choices));
  for (std::size_t i = conditions.size(); i-- > 0;) {
    const Array condition = builder.array_of(conditions[i]);
    if (!condition.type.is_boolean()) throw InputError("the conditions of select must be booleans");
    chosen = where(condition, choices[i], chosen);
  }
  return chosen;
}

}  // namespace

Chapter formulas_chapter() {
  using G = const Given&;
  constexpr double degree = std::numbers::pi / 180;
  return {
      "Formulas",
      {of_angles("deg2rad", "Degrees as radians", degree),
       of_angles("radians", "The same", degree),
       of_angles("rad2deg", "Radians as degrees", 180 / std::numbers::pi),
       of_angles("degrees", "The same", 180 / std::numbers::pi),
       {"sinc(x)", "sin(pi x) / (pi x)", sinc},
       {"modf(x)", "The fractional and the whole part", fraction_and_whole},
       {"ldexp(x1, x2)", "x1 times two to the integer power x2", times_power_of_two},
       of_infinity("isposinf", "Whether it is plus infinity", 1),
       of_infinity("isneginf", "Whether it is minus infinity", -1),
       {"isreal(x)", "Whether the imaginary part is zero",
        [](G given) { return apply(Function::equal, {apply(Function::imag, {given.array("x")}), 0}); }},
       {"iscomplex(x)", "Whether it is not",
        [](G given) { return apply(Function::not_equal, {apply(Function::imag, {given.array("x")}), 0}); }},
       {"select(condlist, choicelist, default=0)", "The choice of the first condition that holds",
        select_first}}};
}

}  // namespace crunch::language
