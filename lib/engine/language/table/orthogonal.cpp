#include <fmt/core.h>

#include <cfloat>

#include "engine/language/alignment.hpp"
#include "engine/language/array_manipulation.hpp"
#include "engine/language/elementwise.hpp"
#include "engine/language/function_table.hpp"
#include "engine/language/matrix_product.hpp"
#include "engine/language/orthogonal_factors.hpp"
#include "engine/language/reductions.hpp"

namespace crunch::language {
namespace {

enum class QrMode { reduced, complete, triangle, packed };

/// With zeros below it, in the shape of `a`.
Array in_full_height(const Array& r, const Array& a) {
  return with_matrix_axes(padded(r, r.rank() - 2, 0, a.extent(-2) - r.extent(-2)), a, {}, -1);
}

QrFactors factors_in(QrMode mode, const Array& a) {
  if (mode == QrMode::reduced || a.extent(-2) <= a.extent(-1)) return reduced_qr(a);
  return {complete_q(a), in_full_height(triangular_factor(a), a)};
}

Object qr(const Given& given) {
  const Array a = matrices_given(given, "a");
  require_known_layout(a);
  const auto mode = one_of<QrMode>(given["mode"], {{"'reduced'", QrMode::reduced},
                                                   {"'complete'", QrMode::complete},
                                                   {"'r'", QrMode::triangle},
                                                   {"'raw'", QrMode::packed}});
  if (mode == QrMode::triangle) return triangular_factor(a);
  if (mode == QrMode::packed) {
    const auto [packed, taus] = packed_qr(a);
    return Object::tuple({swapped_axes(packed, -1, -2), taus});
  }
  const auto [q, r] = factors_in(mode, a);
  return Object::named_tuple({"Q", "R"}, {q, r});
}

Object scipy_qr(const Given& given) {
  const Array a = matrices_given(given, "a");
  require_known_layout(a);
  const auto mode = one_of<QrMode>(given["mode"], {{"'full'", QrMode::complete},
                                                   {"'economic'", QrMode::reduced},
                                                   {"'r'", QrMode::triangle},
                                                   {"'raw'", QrMode::packed}});
  if (mode == QrMode::triangle) return Object::tuple({in_full_height(triangular_factor(a), a)});
  if (mode == QrMode::packed) {
    const auto [packed, taus] = packed_qr(a);
    return Object::tuple({Object::tuple({packed, taus}), triangular_factor(a)});
  }
  const auto [q, r] = factors_in(mode, a);
  return Object::tuple({q, r});
}

Object svd(const Given& given) {
  const Array a = matrices_given(given, "a");
  if (!given["compute_uv"].is_true()) return singular_factors("svd", a, false)[0];
  require_known_layout(a);
  const std::vector<Array> factors = singular_factors("svd", a, true);
  Array u = factors[1];
  Array vh = factors[2];
  if (given["full_matrices"].is_true()) {
    u = completed_basis(u);
    vh = swapped_axes(completed_basis(swapped_axes(vh, -1, -2)), -1, -2);
  }
  return Object::named_tuple({"U", "S", "Vh"}, {u, factors[0], vh});
}

/// NumPy's `pinv` and `lstsq` work in double, and their usual cut-offs lie far below single precision.
Array widened(const Array& a) { return converted(a, Type{true, a.is_complex()}); }

double cutoff_of(const Object& rcond) {
  if (std::isnan(rcond.real())) throw InputError("the cut-off must be a number");
  return rcond.real();
}

Object pinv(const Given& given) {
  const Array a = matrices_given(given, "a");
  const Object& rtol = given["rtol"];
  if (!given["rcond"].is_none() && !given.left_out.contains("rtol"))
    throw InputError("rtol and rcond exclude each other");
  const double usual = (a.type.is_double ? DBL_EPSILON : FLT_EPSILON) *
                       static_cast<double>(std::max(a.extent(-2), a.extent(-1)));
  const double rcond = !given["rcond"].is_none() ? cutoff_of(given["rcond"])
                       : rtol.is_none()          ? usual
                                                 : cutoff_of(rtol);
  const InverseFactors inverse = inverse_factors("pinv", widened(a), rcond);
  return converted(product(inverse.left, inverse.right), a.type).arranged_as(Arrangement::transposed);
}

Object lstsq(const Given& given) {
  const Array a = matrices_given(given, "a");
  const Array given_b = as_floating(given.array("b"));
  if (given_b.rank() == 0 || given_b.extent(given_b.rank() == 1 ? -1 : -2) != a.extent(-2)) {
    throw InputError(fmt::format("b needs as many rows as a; the shapes are {} and {}", to_string(a.shape()),
                                 to_string(given_b.shape())));
  }
  const Array b = given_b.rank() == 1 ? expanded(given_b, 1) : given_b;
  require_known_layout(a);
  if (given_b.rank() >= 2) require_known_layout(b);
  require_aligned_matrices(a, -2, b);
  double rcond = DBL_EPSILON * static_cast<double>(std::max(a.extent(-2), a.extent(-1)));
  if (!given["rcond"].is_none()) rcond = cutoff_of(given["rcond"]);
  // So LAPACK has it.
  if (rcond <= 0 || rcond >= 1) rcond = DBL_EPSILON / 2;
  const auto [x, rank] = least_squares(widened(a), widened(b), rcond);
  const Array squares = apply(Function::abs_squared, {widened(b) - product(widened(a), x)});
  const Type data = common_type(given.builder, {a, b});
  const Type real = data.real();
  return Object::tuple(
      {converted(given_b.rank() == 1 ? dropped(x, -1) : x, data).arranged_as(Arrangement::transposed),
       converted(sum(squares, {{squares.rank() - 2}}), real), rank,
       converted(singular_factors("lstsq", widened(a), false)[0], real)});
}

}  // namespace

Array matrices_given(const Given& given, const std::string& name) {
  const Array a = as_floating(given.array(name));
  if (a.rank() >= 2) return a;
  throw InputError(fmt::format("a matrix needs two axes; the shape is {}", to_string(a.shape())));
}

Chapter orthogonal_chapter() {
  using G = const Given&;
  return {
      "Orthogonal factors and least squares",
      {{"svd(a, full_matrices=True, compute_uv=True, !hermitian=False)", "U, falling singular values and V^H",
        svd},
       {"svdvals(x)", "The singular values alone",
        [](G given) { return singular_factors("svdvals", matrices_given(given, "x"), false)[0]; }},
       {"scipy.linalg.svd(a, full_matrices=True, compute_uv=True, overwrite_a=False, check_finite=True, "
        "lapack_driver='gesdd')",
        "As svd", svd},
       {"scipy.linalg.svdvals(a, overwrite_a=False, check_finite=True)", "As svdvals",
        [](G given) { return called(given.builder, "svdvals", {given["a"]}); }},
       {"pinv(a, rcond=None, !hermitian=False, rtol=1e-15)", "The pseudoinverse, computed in double", pinv},
       {"lstsq(a, b, rcond=None)",
        "The solution of least norm, squared residuals, rank and singular values, computed in double", lstsq},
       {"qr(a, mode='reduced')", "Q and R, with LAPACK's signs", qr},
       {"scipy.linalg.qr(a, overwrite_a=False, lwork=None, mode='full', !pivoting=False, check_finite=True)",
        "The same, with SciPy's modes", scipy_qr}}};
}

}  // namespace crunch::language
