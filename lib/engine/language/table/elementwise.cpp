#include "engine/language/elementwise.hpp"

#include <limits>

#include "engine/language/function_table.hpp"

namespace crunch::language {
namespace {

Definition of_kernel(Function function, const char* help) {
  const bool is_unary = arity_of(function) == 1;
  return {std::string(name_of(function)) + (is_unary ? "(x)" : "(x1, x2)"), help, [=](const Given& given) {
            return apply(given.builder, function,
                         is_unary ? std::vector{given["x"]} : std::vector{given["x1"], given["x2"]});
          }};
}

Object clip(const Given& given) {
  for (const std::string side : {"min", "max"}) {
    if (!given.left_out.contains(side) && !given.left_out.contains("a_" + side))
      throw InputError("clip takes either a_" + side + " or " + side + ", and here it has both");
  }
  Object x = given.array("a");
  for (const auto& [function, bound] : {std::pair(Function::maximum, "a_min"),
                                        {Function::maximum, "min"},
                                        {Function::minimum, "a_max"},
                                        {Function::minimum, "max"}}) {
    if (!given[bound].is_none()) x = apply(function, {x, given[bound]});
  }
  return x;
}

Array finite_reals(const Array& x, const Given& given) {
  const double most =
      x.data.type.is_double ? std::numeric_limits<double>::max() : std::numeric_limits<float>::max();
  const Array infinite = where(
      apply(Function::less, {x, 0}), given["neginf"].is_none() ? -most : given["neginf"].real(),
      x.builder->constant({}, x.data, {{given["posinf"].is_none() ? most : given["posinf"].real(), 0}}));
  return where(apply(Function::isfinite, {x}), x,
               where(apply(Function::isnan, {x}), given["nan"].real(), infinite));
}

Object nan_to_num(const Given& given) {
  const Array x = given.array("x");
  if (x.data.kind != Kind::floating) return x;
  if (!x.is_complex()) return finite_reals(x, given).in_units(x.units);
  return apply(Function::make_complex, {finite_reals(apply(Function::real, {x}), given),
                                        finite_reals(apply(Function::imag, {x}), given)})
      .in_units(x.units);
}

Object python_int(const Given& given) {
  const double value = given["x"].real();
  if (given["x"].number.is_whole()) return given["x"].integer();
  if (!(std::abs(value) < 0x1p62)) throw InputError(given["x"].describe() + " is no integer of 64 bits");
  return static_cast<Index>(value);
}

}  // namespace

Chapter elementwise_chapter() {
  using F = Function;
  return {"Elementwise",
          {of_kernel(F::abs, "The magnitude"),
           of_kernel(F::angle, "The phase, in radians"),
           of_kernel(F::conj, "The complex conjugate"),
           of_kernel(F::real, "The real part"),
           of_kernel(F::imag, "The imaginary part"),
           of_kernel(F::sqrt, "The square root"),
           of_kernel(F::square, "The square"),
           of_kernel(F::exp, "The exponential"),
           of_kernel(F::log, "The natural logarithm"),
           of_kernel(F::log2, "The logarithm to the base 2"),
           of_kernel(F::log10, "The logarithm to the base 10"),
           of_kernel(F::sin, "The sine"),
           of_kernel(F::cos, "The cosine"),
           of_kernel(F::tan, "The tangent"),
           of_kernel(F::arctan2, "The angle of the point (x2, x1)"),
           of_kernel(F::hypot, "The distance of (x1, x2) from the origin"),
           of_kernel(F::sign, "x / abs(x), or zero"),
           of_kernel(F::floor, "Rounded down"),
           of_kernel(F::ceil, "Rounded up"),
           of_kernel(F::minimum, "The lesser, or NaN if either is"),
           of_kernel(F::maximum, "The greater, or NaN if either is"),
           of_kernel(F::isnan, "Whether it is NaN"),
           of_kernel(F::isfinite, "Whether it is neither NaN nor infinite"),
           {"clip(a, a_min=None, a_max=None, !out=None, min=None, max=None)", "Kept within bounds", clip},
           {"where(condition, x, y)", "x where the condition holds, and y elsewhere",
            [](const Given& given) {
              return apply(given.builder, F::where, {given["condition"], given["x"], given["y"]});
            }},
           {"nan_to_num(x, !copy=True, nan=0.0, posinf=None, neginf=None)",
            "With numbers in place of NaN and infinities", nan_to_num},
           {"astype(x, dtype)", "As float32, float64, complex64, complex128, int64 or bool",
            [](const Given& given) { return converted(given.array("x"), given["dtype"].data_type()); }},
           {"int(x)", "A constant, rounded towards zero", python_int},
           {"float(x)", "A constant, as one of Python's reals",
            [](const Given& given) { return given["x"].real(); }}}};
}

}  // namespace crunch::language
