#include "engine/language/elementwise.hpp"

#include <fmt/core.h>

#include <limits>
#include <numbers>

#include "base/sys/parse.hpp"
#include "engine/language/constant_arithmetic.hpp"
#include "engine/language/function_table.hpp"

namespace crunch::language {
namespace {

/// Arrays and numbers.
using Elements = std::vector<Object>;
using Formula = std::function<Object(Builder&, const Elements&)>;

/// One of NumPy's universal functions.
struct Universal {
  /// Parted by spaces.
  const char* names;
  int arity;
  const char* help;
  Formula formula;
  bool gives_truths = false;
};

Object as_element(Builder& builder, const Object& object) {
  return object.is_number() ? object : builder.array_of(object);
}

Type type_of_element(const Object& object) {
  return object.is_number() ? as_scalar(object.number).type.value() : object.array.type;
}

/// One of Python's numbers becomes one of NumPy's, as a function that leaves it unchanged makes it.
Object unchanged(const Object& object) {
  return object.is_number() ? Object(as_scalar(object.number)) : Object(object.array);
}

/// With `dtype=`, the arguments are converted first, and the result has that type.
Object computed_in(Type type, const Universal& function, Builder& builder, Elements arguments) {
  const auto require_castable = [&](Type from) {
    if (casts_within_kind(from, type)) return;
    throw InputError(fmt::format("dtype={} doesn't go with values of {}; convert them with astype",
                                 numpy_name(type), numpy_name(from)));
  };
  for (Object& argument : arguments) {
    if (!argument.is_python_number() || !argument.number.is_whole())
      require_castable(type_of_element(argument));
    argument = converted(builder, argument, type);
  }
  const Object result = function.formula(builder, arguments);
  if (!type.is_integer() || !type_of_element(result).is_integer()) require_castable(type_of_element(result));
  return converted(builder, result, type);
}

void add_universal(Chapter& chapter, const Universal& function) {
  const auto body = [function](const Given& given) {
    Elements arguments = function.arity == 1 ? Elements{given["x"]} : Elements{given["x1"], given["x2"]};
    for (Object& argument : arguments) argument = as_element(given.builder, argument);
    if (given["dtype"].is_none()) return function.formula(given.builder, arguments);
    return computed_in(given["dtype"].data_type(), function, given.builder, arguments);
  };
  const std::vector<std::string_view> names = split(function.names, ' ');
  for (const std::string_view name : names) {
    chapter.definitions.push_back(
        {fmt::format("{}({}, !out=None, {}dtype=None)", name, function.arity == 1 ? "x" : "x1, x2",
                     function.gives_truths ? "!" : ""),
         name == names[0] ? function.help : "The same", body});
  }
}

Universal of_kernel(const char* names, Function function, const char* help) {
  return {names, arity_of(function), help,
          [=](Builder& builder, const Elements& x) { return apply(builder, function, x); },
          gives_truth(function)};
}

Universal mirrored(const char* names, Function function, const char* help) {
  return {names, 2, help,
          [=](Builder& builder, const Elements& x) { return apply(builder, function, {x[1], x[0]}); }, true};
}

/// `function` of arguments that are all converted to `type_for` them.
Formula after_conversion(Function function, Type (*type_for)(const Builder&, const Elements&)) {
  return [=](Builder& builder, Elements x) {
    const Type type = type_for(builder, x);
    for (Object& one : x) one = converted(builder, one, type);
    return apply(builder, function, x);
  };
}

Universal logical(const char* names, Function function, const char* help) {
  return {names, arity_of(function), help,
          after_conversion(function, [](const Builder&, const Elements&) { return dtype::boolean; }), true};
}

Type at_least_made_type(const Builder& builder, const Elements& x) {
  return promoted(common_type(builder, x), builder.made_type());
}

/// The integer part of 1 / x is x where that is 1 or -1, and otherwise 0.
Object reciprocal(Builder& builder, const Elements& x) {
  const Type type = type_of_element(x[0]);
  if (type.is_floating()) return apply(builder, Function::divide, {1, x[0]});
  const Object is_unit = apply(builder, Function::equal, {apply(builder, Function::abs, x), 1});
  return apply(builder, Function::where,
               {is_unit, converted(builder, x[0], type.is_boolean() ? dtype::int8 : type), 0});
}

Object heaviside(Builder& builder, const Elements& x) {
  const Type type = least_floating_type(builder, x);
  const Object step = apply(builder, Function::maximum,
                            {apply(builder, Function::sign, {converted(builder, x[0], type)}), 0});
  return apply(builder, Function::where,
               {apply(builder, Function::equal, {x[0], 0}), converted(builder, x[1], type), step});
}

Object angle(const Given& given) {
  const Object radians = apply(given.builder, Function::angle, {given["z"]});
  return given["deg"].is_true() ? operate(given.builder, "*", radians, 180 / std::numbers::pi) : radians;
}

/// Exactly, and halves to the even multiple.
Object rounded_integers(Builder& builder, const Object& x, Index zeros) {
  const Type type = type_of_element(x);
  const auto of = [&](const Object& a, const char* symbol, const Object& b) {
    return operate(builder, symbol, a, b);
  };
  const Object wide = converted(builder, x, type == dtype::uint64 ? type : dtype::int64);
  if (zeros > (type == dtype::uint64 ? 19 : 18)) return converted(builder, of(wide, "*", 0), type);
  const Object unit = of(10, "**", zeros);
  const Object quotient = of(wide, "//", unit);
  const Object rounds_up = of(of(of(wide, "%", unit), "+", of(quotient, "&", 1)), ">", of(unit, "//", 2));
  return converted(builder, of(of(quotient, "+", rounds_up), "*", unit), type);
}

Object rounded(Builder& builder, const Object& x, Index decimals) {
  const Type type = type_of_element(x);
  if (type.is_integer())
    return decimals < 0 ? rounded_integers(builder, x, -std::max<Index>(decimals, -99)) : unchanged(x);
  if (decimals == 0) return apply(builder, Function::rint, {x});
  if (type.is_complex) {
    const auto part = [&](Function which) { return rounded(builder, apply(builder, which, {x}), decimals); };
    return apply(builder, Function::make_complex, {part(Function::real), part(Function::imag)});
  }
  const double unit = std::pow(10.0, std::abs(static_cast<double>(decimals)));
  const Object units =
      apply(builder, Function::rint, {operate(builder, decimals > 0 ? "*" : "/", unchanged(x), unit)});
  return operate(builder, decimals > 0 ? "/" : "*", units, unit);
}

Object round_to_decimals(const Given& given) {
  return rounded(given.builder, as_element(given.builder, given["a"]), given["decimals"].integer());
}

Object clip(const Given& given) {
  Object x = unchanged(as_element(given.builder, given["a"]));
  const Type type = type_of_element(x);
  for (const std::string side : {"min", "max"}) {
    if (!given.left_out.contains(side) && !given.left_out.contains("a_" + side))
      throw InputError("clip takes either a_" + side + " or " + side + ", and here it has both");
    const Object& bound = given[given.left_out.contains(side) ? "a_" + side : side];
    // One of Python's integers that lies beyond all values of the type bounds nothing.
    const bool is_beyond =
        type.is_integer() && bound.is_python_number() && bound.number.is_whole() &&
        (side == "min" ? bound.number.whole < least_of(type) : bound.number.whole > greatest_of(type));
    if (bound.is_none() || is_beyond) continue;
    x = apply(given.builder, side == "min" ? Function::maximum : Function::minimum, {x, bound});
  }
  return x;
}

Array finite_reals(const Array& x, const Given& given) {
  const double most =
      x.type.is_double ? std::numeric_limits<double>::max() : std::numeric_limits<float>::max();
  const Array infinite =
      where(apply(Function::less, {x, 0}), given["neginf"].is_none() ? -most : given["neginf"].real(),
            converted(given.builder, given["posinf"].is_none() ? most : given["posinf"].real(), x.type));
  return where(apply(Function::isfinite, {x}), x,
               where(apply(Function::isnan, {x}), given["nan"].real(), converted(infinite, x.type)));
}

Object nan_to_num(const Given& given) {
  const Array x = given.array("x");
  if (!x.type.is_floating()) return x;
  if (!x.is_complex()) return finite_reals(x, given).in_units(x.units);
  return apply(Function::make_complex, {finite_reals(apply(Function::real, {x}), given),
                                        finite_reals(apply(Function::imag, {x}), given)})
      .in_units(x.units);
}

Object divmod(const Given& given) {
  const auto by = [&](const char* symbol) {
    return operate(given.builder, symbol, given["x1"], given["x2"]);
  };
  return Object::tuple({by("//"), by("%")});
}

std::vector<Universal> arithmetic_functions() {
  using F = Function;
  return {of_kernel("add", F::add, "x1 + x2"),
          of_kernel("subtract", F::subtract, "x1 - x2"),
          of_kernel("multiply", F::multiply, "x1 * x2"),
          of_kernel("divide true_divide", F::divide, "x1 / x2"),
          of_kernel("floor_divide", F::floor_divide, "x1 // x2"),
          of_kernel("remainder mod", F::remainder, "x1 % x2, which has the sign of x2"),
          of_kernel("fmod", F::fmod, "The remainder that has the sign of x1"),
          of_kernel("power pow", F::power, "x1 ** x2"),
          {"float_power", 2, "x1 ** x2, in double precision", after_conversion(F::power, at_least_made_type)},
          of_kernel("negative", F::negative, "-x"),
          {"positive", 1, "+x", [](Builder&, const Elements& x) { return unchanged(x[0]); }},
          {"reciprocal", 1, "1 / x, in the type of x", reciprocal},
          of_kernel("square", F::square, "The square"),
          of_kernel("sqrt", F::sqrt, "The square root"),
          of_kernel("cbrt", F::cbrt, "The cube root"),
          of_kernel("hypot", F::hypot, "The distance of (x1, x2) from the origin"),
          of_kernel("abs absolute", F::abs, "The magnitude"),
          {"fabs", 1, "The magnitude, in a floating type", after_conversion(F::abs, least_floating_type)},
          of_kernel("conj conjugate", F::conj, "The complex conjugate"),
          of_kernel("sign", F::sign, "x / abs(x), or zero"),
          of_kernel("copysign", F::copysign, "x1 with the sign of x2"),
          {"heaviside", 2, "0 where x1 is negative, x2 where it is zero, and 1 elsewhere", heaviside},
          of_kernel("nextafter", F::nextafter, "The number after x1, in the direction of x2"),
          of_kernel("floor", F::floor, "Rounded down"),
          of_kernel("ceil", F::ceil, "Rounded up"),
          of_kernel("trunc fix", F::trunc, "Rounded towards zero"),
          of_kernel("rint", F::rint, "Rounded to the nearest whole number, and halves to the even one"),
          of_kernel("minimum", F::minimum, "The lesser, or NaN if either is"),
          of_kernel("maximum", F::maximum, "The greater, or NaN if either is"),
          of_kernel("fmin", F::fmin, "The lesser that is not NaN"),
          of_kernel("fmax", F::fmax, "The greater that is not NaN")};
}

std::vector<Universal> transcendental_functions() {
  using F = Function;
  return {of_kernel("exp", F::exp, "The exponential"),
          of_kernel("exp2", F::exp2, "2 ** x"),
          of_kernel("expm1", F::expm1, "exp(x) - 1, with all its digits near zero"),
          of_kernel("log", F::log, "The natural logarithm"),
          of_kernel("log2", F::log2, "The logarithm to the base 2"),
          of_kernel("log10", F::log10, "The logarithm to the base 10"),
          of_kernel("log1p", F::log1p, "log(1 + x), with all its digits near zero"),
          of_kernel("logaddexp", F::logaddexp, "log(exp(x1) + exp(x2)), without overflow"),
          of_kernel("sin", F::sin, "The sine"),
          of_kernel("cos", F::cos, "The cosine"),
          of_kernel("tan", F::tan, "The tangent"),
          of_kernel("arcsin asin", F::arcsin, "The inverse sine"),
          of_kernel("arccos acos", F::arccos, "The inverse cosine"),
          of_kernel("arctan atan", F::arctan, "The inverse tangent"),
          of_kernel("arctan2 atan2", F::arctan2, "The angle of the point (x2, x1)"),
          of_kernel("sinh", F::sinh, "The hyperbolic sine"),
          of_kernel("cosh", F::cosh, "The hyperbolic cosine"),
          of_kernel("tanh", F::tanh, "The hyperbolic tangent"),
          of_kernel("arcsinh asinh", F::arcsinh, "The inverse hyperbolic sine"),
          of_kernel("arccosh acosh", F::arccosh, "The inverse hyperbolic cosine"),
          of_kernel("arctanh atanh", F::arctanh, "The inverse hyperbolic tangent")};
}

std::vector<Universal> truth_and_bit_functions() {
  using F = Function;
  return {of_kernel("equal", F::equal, "x1 == x2"),
          of_kernel("not_equal", F::not_equal, "x1 != x2"),
          of_kernel("less", F::less, "x1 < x2"),
          of_kernel("less_equal", F::less_equal, "x1 <= x2"),
          mirrored("greater", F::less, "x1 > x2"),
          mirrored("greater_equal", F::less_equal, "x1 >= x2"),
          of_kernel("isnan", F::isnan, "Whether it is NaN"),
          of_kernel("isinf", F::isinf, "Whether it is infinite"),
          of_kernel("isfinite", F::isfinite, "Whether it is neither NaN nor infinite"),
          of_kernel("signbit", F::signbit, "Whether it has a minus sign, as -0.0 has"),
          logical("logical_and", F::bitwise_and, "Whether neither is zero"),
          logical("logical_or", F::bitwise_or, "Whether either is not zero"),
          logical("logical_xor", F::bitwise_xor, "Whether just one of them is zero"),
          logical("logical_not", F::invert, "Whether it is zero"),
          of_kernel("bitwise_and", F::bitwise_and, "x1 & x2"),
          of_kernel("bitwise_or", F::bitwise_or, "x1 | x2"),
          of_kernel("bitwise_xor", F::bitwise_xor, "x1 ^ x2"),
          of_kernel("invert bitwise_invert bitwise_not", F::invert, "~x"),
          of_kernel("left_shift bitwise_left_shift", F::left_shift, "x1 << x2"),
          of_kernel("right_shift bitwise_right_shift", F::right_shift, "x1 >> x2")};
}

}  // namespace

Chapter elementwise_chapter() {
  using G = const Given&;
  Chapter chapter{"Elementwise", {}};
  for (const auto& family : {arithmetic_functions(), transcendental_functions(), truth_and_bit_functions()}) {
    for (const Universal& function : family) add_universal(chapter, function);
  }
  chapter.definitions.insert(
      chapter.definitions.end(),
      {{"real(x)", "The real part",
        [](G given) { return apply(given.builder, Function::real, {given["x"]}); }, Sharing::always},
       {"imag(x)", "The imaginary part",
        [](G given) { return apply(given.builder, Function::imag, {given["x"]}); }, Sharing::always},
       {"angle(z, deg=False)", "The phase, in radians or in degrees", angle},
       {"round(a, decimals=0, !out=None)", "Rounded to so many decimals, and halves to the even one",
        round_to_decimals},
       {"around(a, decimals=0, !out=None)", "The same", round_to_decimals},
       {"divmod(x1, x2)", "x1 // x2 and x1 % x2", divmod},
       {"clip(a, a_min=None, a_max=None, !out=None, min=None, max=None)", "Kept within bounds", clip},
       {"where(condition, x=None, y=None)",
        "x where the condition holds, and y elsewhere. Without those, nonzero",
        [](G given) {
          if (given.left_out.size() == 2) return called(given.builder, "nonzero", {given["condition"]});
          return apply(given.builder, Function::where, {given["condition"], given["x"], given["y"]});
        }},
       {"nan_to_num(x, !copy=True, nan=0.0, posinf=None, neginf=None)",
        "With numbers in place of NaN and infinities", nan_to_num}});
  return chapter;
}

}  // namespace crunch::language
