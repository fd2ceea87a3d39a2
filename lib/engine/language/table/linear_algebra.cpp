#include <fmt/core.h>

#include "engine/language/alignment.hpp"
#include "engine/language/array_manipulation.hpp"
#include "engine/language/elementwise.hpp"
#include "engine/language/function_table.hpp"
#include "engine/language/matrix_product.hpp"
#include "engine/language/reductions.hpp"
#include "engine/ops/algebra/cholesky.hpp"
#include "engine/ops/algebra/solve.hpp"

namespace crunch::language {
namespace {

Object contraction(const Given& given) {
  std::vector<Array> operands;
  for (const Object& operand : given["operands"].items) operands.push_back(given.builder.array_of(operand));
  return einsum(given["subscripts"].string(), operands);
}

/// NumPy computes it in double, whatever it is given.
Array variables_in_rows(Array m, bool has_rows) {
  if (m.rank() >= 2) require_known_layout(m);
  m = converted(m, Type{true, m.is_complex()});
  return m.rank() == 1 ? expanded(m, 0) : has_rows ? m : swapped_axes(m, -1, -2);
}

/// Those of the argument `name`, and then those of `y`.
Array variables_given(const Given& given, const std::string& name) {
  const auto rows = [&](const std::string& one) {
    return variables_in_rows(given.array(one), given["rowvar"].is_true());
  };
  return given["y"].is_none()
             ? rows(name)
             : concatenated(given.builder, {rows(name).in_units(""), rows("y").in_units("")}, -2);
}

Array covariance(const Array& m, Index lost) {
  const Array centred = m - mean(m, {{axis_within(-1, m.rank())}, true});
  return product(centred, adjoint_of(centred)) / std::max<Index>(m.extent(-1) - lost, 0);
}

/// NumPy gives one variable a single number. The result is single only where the builder makes that.
Array finished(const Array& matrix, const Array& variables) {
  const bool is_double = variables.type.is_double || matrix.builder->made_type().is_double;
  return converted(matrix.shape() == Shape{1, 1} ? reshaped(matrix, {}) : matrix,
                   {is_double, matrix.is_complex()});
}

Object cov(const Given& given) {
  const Index lost = given["ddof"].integer_if_given().value_or(given["bias"].is_true() ? 0 : 1);
  return finished(covariance(variables_given(given, "m"), lost), given.array("m"));
}

Object corrcoef(const Given& given) {
  Array x = variables_given(given, "x");
  // The products of what was single precision always fit.
  if (given.array("x").type.is_double || !given["y"].is_none())
    x = x * scale_towards_one(x, {{axis_within(-1, x.rank())}});
  const Array c = covariance(x, 1);
  const Array spread = apply(Function::sqrt, {apply(Function::real, {diagonal(c, 0, -2, -1)})});
  const Array r = c / expanded(spread, -1) / expanded(spread, -2);
  const auto clipped = [&](Function part) {
    return apply(Function::minimum, {apply(Function::maximum, {apply(part, {r}), -1}), 1});
  };
  return finished(r.is_complex()
                      ? apply(Function::make_complex, {clipped(Function::real), clipped(Function::imag)})
                      : clipped(Function::real),
                  given.array("x"));
}

Array lower_factor(const Array& a) {
  require_known_layout(a);
  Builder& builder = *a.builder;
  return builder.call("cholesky", ops::make_cholesky(builder.value_of(a), {}, builder.messages), {a})[0];
}

/// For the upper factor it reads the upper triangle.
Array cholesky_factor(const Given& given, bool is_upper) {
  const Array a = as_floating(given.array("a"));
  return is_upper ? adjoint_of(lower_factor(adjoint_of(a))) : lower_factor(a);
}

/// The rows of the result are the columns of `a`.
Array solution(const char* name, Array a, Array b) {
  Builder& builder = *a.builder;
  const Type data = common_type(builder, {as_floating(a), as_floating(b)});
  if (a.rank() >= 2 && b.rank() >= 1 && b.extent(b.rank() == 1 ? -1 : -2) != a.extent(-2)) {
    throw InputError(fmt::format("b needs as many rows as a; the shapes are {} and {}", to_string(a.shape()),
                                 to_string(b.shape())));
  }
  if (a.rank() >= 2 && b.rank() >= 1) require_aligned_matrices(a, -2, b);
  a = converted(a, data);
  b = converted(b, data);
  const ops::SolveSettings settings{.vectors = b.rank() == 1, .is_of_any_width = true};
  return builder
      .call(name, ops::make_solve(builder.value_of(a), builder.value_of(b), settings, builder.messages),
            {a, b})[0]
      .arranged_as(Arrangement::transposed);
}

Object solve(const Given& given) {
  require_known_layout(given.array("a"));
  if (given.array("b").rank() >= 2) require_known_layout(given.array("b"));
  return solution("solve", given.array("a"), given.array("b"));
}

Object inv(const Given& given) {
  const Array a = as_floating(given.array("a"));
  const Array places = ramp(given.builder, a.extent(-2));
  return solution("inv", a, converted(apply(Function::equal, {expanded(places, 1), places}), a.type));
}

}  // namespace

Chapter algebra_chapter() {
  using G = const Given&;
  return {"Algebra",
          {{"matmul(x1, x2)", "x1 @ x2",
            [](G given) { return matrix_product(given.array("x1"), given.array("x2")); }},
           {"einsum(subscripts, *operands, optimize=False)",
            "A sum of products, taken in pairs from the left", contraction, Sharing::as_views},
           {"cov(m, y=None, rowvar=True, bias=False, ddof=None)", "Covariance matrices, in double", cov},
           {"corrcoef(x, y=None, rowvar=True)", "Correlation matrices, in double", corrcoef},
           {"cholesky(a, upper=False)", "The lower L with L L^H = a, or the upper L^H",
            [](G given) { return cholesky_factor(given, given["upper"].is_true()); }},
           {"scipy.linalg.cholesky(a, lower=False, overwrite_a=False, check_finite=True)",
            "The upper U with U^H U = a, or L",
            [](G given) { return cholesky_factor(given, !given["lower"].is_true()); }},
           {"solve(a, b)", "x with a x = b", solve},
           {"scipy.linalg.solve(a, b, !lower=False, overwrite_a=False, overwrite_b=False, check_finite=True)",
            "The same", solve},
           {"inv(a)", "The inverse", inv},
           {"scipy.linalg.inv(a, overwrite_a=False, check_finite=True)", "The same", inv}}};
}

}  // namespace crunch::language
