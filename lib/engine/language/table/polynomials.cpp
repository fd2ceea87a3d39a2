#include <fmt/core.h>

#include <cfloat>

#include "engine/language/array_manipulation.hpp"
#include "engine/language/elementwise.hpp"
#include "engine/language/function_table.hpp"
#include "engine/language/matrix_product.hpp"
#include "engine/language/reductions.hpp"

namespace crunch::language {
namespace {

Array backwards(const Array& coefficients) {
  return sliced(coefficients, 0, {coefficients.extent(0) - 1, coefficients.extent(0), -1});
}

/// Horner's rule, from the highest coefficient. It begins at zero, as NumPy's does.
Array polynomial_at(const Array& coefficients, const Array& x) {
  Array y = x.builder->filled(x.shape(), x.type, {});
  for (Index i = 0; i < coefficients.extent(0); ++i) y = y * x + subscripted(coefficients, i);
  return y;
}

Object rising_polyval(const Given& given) {
  const Array coefficients = given.array("c");
  if (coefficients.rank() != 1 || coefficients.size() == 0)
    throw InputError("the coefficients must be one row, not " + given["c"].describe());
  return polynomial_at(backwards(as_floating(coefficients)), given.array("x"));
}

/// The best coefficients in double precision, the constant first. As in NumPy, each power of x is scaled to
/// the length 1 before small singular values are cut off.
Array fitted_coefficients(const Given& given) {
  Builder& builder = given.builder;
  const Array x = as_floating(given.array("x")).arranged_as(Arrangement::bare);
  Array y = as_floating(given.array("y"));
  const Index degree = given["deg"].integer();
  if (x.rank() != 1 || x.size() == 0 || x.is_complex() || y.rank() < 1 || y.rank() > 2 ||
      y.extent(0) != x.size()) {
    throw InputError(fmt::format("a fit needs a real row x, and a y with as many rows; these are {} and {}",
                                 given["x"].describe(), given["y"].describe()));
  }
  if (degree < 0) throw InputError("the degree can't be negative");
  Array powers =
      apply(Function::power, {expanded(converted(x, dtype::float64), 1), real_ramp(builder, degree + 1)});
  if (!given["w"].is_none()) {
    const Array weights = as_floating(given.array("w")).arranged_as(Arrangement::bare);
    if (weights.shape() != x.shape()) throw InputError("w needs the shape of x");
    powers = powers * expanded(weights, 1);
    y = y * along_axis(weights, 0, y.rank());
  }
  Array lengths = root_of_squares(powers, {{0}}, 1);
  lengths = where(apply(Function::equal, {lengths, 0}), 1, lengths);
  powers = powers / lengths;
  const double epsilon = x.type.is_double ? DBL_EPSILON : FLT_EPSILON;
  const Object rcond = given["rcond"].is_none() ? static_cast<double>(x.size()) * epsilon : given["rcond"];
  // A map of trends has more columns than the memory holds, and a product streams along them.
  if (y.rank() == 2) return product(called(builder, "pinv", {powers, rcond}).array, y) / expanded(lengths, 1);
  return called(builder, "lstsq", {powers, y, rcond}).items[0] / lengths;
}

Object rising_polyfit(const Given& given) {
  const Array coefficients = fitted_coefficients(given);
  std::vector<Object> data{as_floating(given.array("x")), as_floating(given.array("y"))};
  if (!given["w"].is_none()) data.emplace_back(as_floating(given.array("w")));
  return converted(coefficients, common_type(given.builder, data));
}

}  // namespace

Chapter polynomials_chapter() {
  using G = const Given&;
  return {"Polynomials",
          {{"polyval(p, x)", "The polynomial with the coefficients p, the highest first",
            [](G given) { return polynomial_at(given.array("p"), given.array("x")); }},
           {"polyfit(x, y, deg, rcond=None, !full=False, w=None, !cov=False)",
            "The coefficients that fit y best, or each of its columns, the highest first",
            [](G given) { return backwards(fitted_coefficients(given)); }},
           {"numpy.polynomial.polynomial.polyval(x, c, !tensor=True)", "As polyval, with the constant first",
            rising_polyval},
           {"numpy.polynomial.polynomial.polyfit(x, y, deg, rcond=None, !full=False, w=None)",
            "As polyfit, with the constant first", rising_polyfit}}};
}

}  // namespace crunch::language
