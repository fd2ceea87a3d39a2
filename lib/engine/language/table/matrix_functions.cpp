#include <fmt/core.h>

#include <cfloat>

#include "engine/language/array_manipulation.hpp"
#include "engine/language/elementwise.hpp"
#include "engine/language/function_table.hpp"
#include "engine/language/matrix_product.hpp"
#include "engine/language/reductions.hpp"
#include "engine/language/triangular.hpp"
#include "engine/ops/algebra/square.hpp"

namespace crunch::language {
namespace {

/// NumPy takes singular values in double, and SciPy gives determinants in it.
Array in_double_precision(const Array& a) { return converted(a, Type{true, a.is_complex()}); }

void require_square(const Array& a, const char* function) {
  if (a.rank() >= 2 && a.extent(-2) == a.extent(-1)) return;
  throw InputError(fmt::format("{} needs square matrices; the shape is {}", function, to_string(a.shape())));
}

/// The determinants, or their signs and logarithms.
std::vector<Array> determinants(const Array& a, bool is_logarithmic) {
  const char* const name = is_logarithmic ? "slogdet" : "det";
  require_square(a, name);
  Builder& builder = *a.builder;
  if (a.extent(-1) == 0) {
    const Shape batch(a.shape().begin(), a.shape().end() - 2);
    return {builder.constant(batch, a.type, {c128{1, 0}}), builder.constant(batch, a.type.real(), {c128{}})};
  }
  return builder.call(name, ops::make_determinant(builder.value_of(a), is_logarithmic, builder.messages),
                      {a});
}

/// SciPy factors the transpose. That is exact for a lower triangle however ill-conditioned, as NumPy's way is
/// for an upper one.
Object scipy_determinant(const Given& given) {
  const Array a = matrices_given(given, "a");
  require_square(a, "det");
  return determinants(in_double_precision(swapped_axes(a, -1, -2)), false)[0];
}

Object exponential(const Given& given) {
  const Array a = matrices_given(given, "A");
  require_square(a, "expm");
  Builder& builder = given.builder;
  return builder.call("expm", ops::make_expm(builder.value_of(a), builder.messages), {a})[0];
}

/// By repeated squaring, with the products in NumPy's order.
Object matrix_power(const Given& given) {
  Array a = given.array("a");
  require_square(a, "matrix_power");
  const Index n = given["n"].integer();
  if (n == 0) {
    const Array places = ramp(given.builder, a.extent(-1));
    return converted(broadcast_to(apply(Function::equal, {expanded(places, 1), places}), a.shape()), a.type);
  }
  if (n < 0) a = called(given.builder, "inv", {a}).array;
  if (n == 3 || n == -3) return product(product(a, a), a);
  std::optional<Array> result;
  for (Index rest = n; rest != 0; rest /= 2) {
    if (rest != n) a = product(a, a);
    if (rest % 2 != 0) result = result ? product(*result, a) : a;
  }
  return *result;
}

Object matrix_rank(const Given& given) {
  Builder& builder = given.builder;
  const Array a = as_floating(given.array("A"));
  if (!given["tol"].is_none() && !given["rtol"].is_none())
    throw InputError("tol and rtol exclude each other");
  if (a.rank() < 2) return converted(called(builder, "any", {a}).array, dtype::int64);
  if (a.size() == 0)
    return builder.constant({a.shape().begin(), a.shape().end() - 2}, dtype::int64, {c128{}});
  const char* const spectrum = given["hermitian"].is_true() ? "eigvalsh" : "svdvals";
  const Array values = apply(Function::abs, {called(builder, spectrum, {in_double_precision(a)})});
  const auto for_each_matrix = [&](const char* name) {
    return given[name].is_number() ? given[name] : Object(expanded(given.array(name), -1));
  };
  const double usual = (a.type.is_double ? DBL_EPSILON : FLT_EPSILON) *
                       static_cast<double>(std::max(a.extent(-2), a.extent(-1)));
  const Object least = !given["tol"].is_none()
                           ? for_each_matrix("tol")
                           : reduced(ops::Reduction::max, values, {{values.rank() - 1}, true}) *
                                 (given["rtol"].is_none() ? Object(usual) : for_each_matrix("rtol"));
  const Array counts = apply(Function::less, {least, values});
  return sum(counts, {{counts.rank() - 1}});
}

/// Unlike `inv` it never fails: a matrix that is singular or not finite gives NaN. Rows and columns are
/// scaled first, since singular values are accurate only beside the largest.
Array inverse_or_nan(const Array& matrices) {
  Builder& builder = *matrices.builder;
  const Object are_finite = apply(Function::isfinite, {matrices});
  const Array is_finite = called(builder, "all", {are_finite, Object::of_shape({-2, -1})}).array;
  const Array a = where(expanded(expanded(is_finite, -1), -1), matrices, 0);
  const Array row_scales = scale_towards_one(a, {{a.rank() - 1}});
  const Array column_scales = scale_towards_one(a * row_scales, {{a.rank() - 2}});
  const Array scaled = a * row_scales * column_scales;
  const std::vector<Object> factors = called(builder, "svd", {scaled}).items;
  const Array is_singular = apply(Function::equal, {determinants(scaled, true)[0], 0});
  const Array values = where(expanded(is_singular, -1), std::nan(""), factors[1]);
  const Array inverse =
      product(adjoint_of(factors[2].array) / expanded(values, -2), adjoint_of(factors[0].array));
  return inverse * swapped_axes(column_scales, -1, -2) * swapped_axes(row_scales, -1, -2);
}

Object condition_number(const Given& given) {
  Builder& builder = given.builder;
  const Array x = matrices_given(given, "x").in_units("");
  if (x.extent(-1) == 0 || x.extent(-2) == 0) throw InputError("an empty matrix has no condition number");
  const Array a = in_double_precision(x).arranged_as(Arrangement::bare);
  const Object& p = given["p"];
  Array ratio;
  if (p.is_none() || (p.is_number() && std::abs(p.real()) == 2)) {
    const Array values = called(builder, "svdvals", {a}).array;
    const Array largest = dropped(sliced(values, a.rank() - 2, {0, 1}), -1);
    const Array least = dropped(sliced(values, a.rank() - 2, {values.extent(-1) - 1, 1}), -1);
    ratio = p.is_none() || p.real() > 0 ? largest / least : least / largest;
  } else {
    require_square(a, "cond with this p");
    const auto norm = [&](const Array& of) {
      return called(builder, "matrix_norm", {of, Object::truth(false), p});
    };
    const Array inverse = inverse_or_nan(a);
    // A norm that takes singular values would fail on NaN, which the sum brings back.
    const Array finite = where(apply(Function::isfinite, {inverse}), inverse, 0);
    ratio = norm(a) * norm(finite) +
            sum(apply(Function::abs, {inverse - finite}), {{a.rank() - 2, a.rank() - 1}});
  }
  const Array has_nan =
      called(builder, "any", {apply(Function::isnan, {x}), Object::of_shape({-2, -1})}).array;
  return converted(where(has_nan, std::nan(""), where(apply(Function::isnan, {ratio}), HUGE_VAL, ratio)),
                   x.type.real());
}

Object solve_triangular(const Given& given) {
  using ops::MatrixOp;
  const auto op = one_of<MatrixOp>(given["trans"], {{"0", MatrixOp::none},
                                                    {"1", MatrixOp::transpose},
                                                    {"2", MatrixOp::conjugate_transpose},
                                                    {"'N'", MatrixOp::none},
                                                    {"'T'", MatrixOp::transpose},
                                                    {"'C'", MatrixOp::conjugate_transpose}});
  return triangular_solution(given.array("a"), given.array("b"),
                             {given["lower"].is_true(), op, given["unit_diagonal"].is_true()});
}

}  // namespace

Chapter matrix_functions_chapter() {
  using G = const Given&;
  return {
      "Functions of matrices",
      {{"det(a)", "The determinant",
        [](G given) { return determinants(matrices_given(given, "a"), false)[0]; }},
       {"scipy.linalg.det(a, overwrite_a=False, check_finite=True)", "The same, in double",
        scipy_determinant},
       {"slogdet(a)", "Its sign, and the logarithm of its magnitude",
        [](G given) {
          const std::vector<Array> parts = determinants(matrices_given(given, "a"), true);
          return Object::named_tuple({"sign", "logabsdet"}, {parts[0], parts[1]});
        }},
       {"matrix_power(a, n)", "A whole power, which may be negative", matrix_power, Sharing::as_views},
       {"scipy.linalg.expm(A)", "The matrix exponential", exponential},
       {"matrix_rank(A, tol=None, hermitian=False, rtol=None)",
        "How many singular values pass tol, or rtol times the largest", matrix_rank},
       {"cond(x, p=None)", "The condition number in a matrix norm; infinite for a singular matrix",
        condition_number},
       {"scipy.linalg.solve_triangular(a, b, trans=0, lower=False, unit_diagonal=False, overwrite_b=False, "
        "check_finite=True)",
        "x with a x = b, from one triangle of a", solve_triangular}}};
}

}  // namespace crunch::language
