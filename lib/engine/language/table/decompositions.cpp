#include <fmt/core.h>

#include "engine/language/array_manipulation.hpp"
#include "engine/language/elementwise.hpp"
#include "engine/language/function_table.hpp"
#include "engine/language/matrix_product.hpp"
#include "engine/language/triangular.hpp"
#include "engine/ops/algebra/eigen.hpp"
#include "engine/ops/algebra/square.hpp"

namespace crunch::language {
namespace {

/// The values, and perhaps the vectors, from the lower triangle of `a`.
std::vector<Array> hermitian_pairs(const Array& a, bool has_vectors) {
  if (has_vectors) require_known_layout(a);
  Builder& builder = *a.builder;
  return builder.call(has_vectors ? "eigh" : "eigvalsh",
                      ops::make_eigh(builder.value_of(a), {has_vectors}, builder.messages), {a});
}

std::vector<Array> eigenpairs(const Given& given, bool has_vectors) {
  const std::string& triangle = given["UPLO"].string();
  if (triangle != "L" && triangle != "U" && triangle != "l" && triangle != "u")
    throw InputError("UPLO must be 'L' or 'U'");
  const Array a = matrices_given(given, "a");
  return hermitian_pairs(triangle == "U" || triangle == "u" ? adjoint_of(a) : a, has_vectors);
}

/// The Hermitian matrix that has the lower triangle of `a`.
Array mirrored_lower(const Array& a) {
  const Array columns = ramp(*a.builder, a.extent(-1));
  const Array rows = expanded(columns, 1);
  return where(apply(Function::less, {columns, rows}), a,
               where(apply(Function::less, {rows, columns}), adjoint_of(a), apply(Function::real, {a})));
}

/// With `b = L Lᴴ`, LAPACK's three types of problem become plain ones:
///
///     1   a x = w b x    L⁻¹ a L⁻ᴴ y = w y    x = L⁻ᴴ y
///     2   a b x = w x    Lᴴ a L y = w y       x = L⁻ᴴ y
///     3   b a x = w x    Lᴴ a L y = w y       x = L y
std::vector<Array> generalised_pairs(const Array& a, const Array& b, Index type, bool has_vectors) {
  if (a.extent(-2) != a.extent(-1) || b.extent(-2) != a.extent(-1) || b.extent(-1) != a.extent(-1)) {
    throw InputError(fmt::format("a and b must be square, and of one order; the shapes are {} and {}",
                                 to_string(a.shape()), to_string(b.shape())));
  }
  const Type data = common_type(*a.builder, {a, b});
  const Array factor =
      called(*a.builder, "cholesky", {converted(b, data)}).array.arranged_as(Arrangement::bare);
  const Array full = mirrored_lower(a.arranged_as(Arrangement::bare));
  const Array plain = type == 1
                          ? triangular_solution(factor, adjoint_of(triangular_solution(factor, full, {})), {})
                          : product(adjoint_of(factor), product(full, factor));
  std::vector<Array> pairs = hermitian_pairs(plain, has_vectors);
  if (!has_vectors) return pairs;
  pairs[1] = type == 3 ? product(factor, pairs[1])
                       : triangular_solution(factor, pairs[1], {.op = ops::MatrixOp::conjugate_transpose});
  return pairs;
}

/// The first and the last of `count` values that SciPy's `subset_by_index` names.
Picked subset_given(const Object& subset, Index count) {
  if (subset.is_none()) return {0, count};
  const Shape ends = subset.integers();
  if (ends.size() == 2 && ends[0] >= 0 && ends[0] <= ends[1] && ends[1] < count)
    return {ends[0], ends[1] - ends[0] + 1};
  throw InputError(fmt::format("subset_by_index must be a first and a last index below {}", count));
}

Object scipy_eigh(const Given& given, bool has_vectors) {
  const auto by_lower_triangle = [&](const char* name) {
    return given["lower"].is_true() ? matrices_given(given, name) : adjoint_of(matrices_given(given, name));
  };
  const auto type = one_of<Index>(given["type"], {{"1", 1}, {"2", 2}, {"3", 3}});
  const Array a = by_lower_triangle("a");
  const Picked kept = subset_given(given["subset_by_index"], a.extent(-1));
  std::vector<Array> pairs = given["b"].is_none()
                                 ? hermitian_pairs(a, has_vectors)
                                 : generalised_pairs(a, by_lower_triangle("b"), type, has_vectors);
  for (Array& part : pairs) part = kept.count == a.extent(-1) ? part : sliced(part, part.rank() - 1, kept);
  return has_vectors ? Object::tuple({pairs[0], pairs[1]}) : pairs[0];
}

std::vector<Array> general_pairs(const Given& given, bool has_vectors) {
  const Array a = matrices_given(given, "a");
  if (has_vectors) require_known_layout(a);
  Builder& builder = given.builder;
  return builder.call(has_vectors ? "eig" : "eigvals",
                      ops::make_eig(builder.value_of(a), has_vectors, builder.messages), {a});
}

Object named_pairs(const std::vector<Array>& pairs) {
  return Object::named_tuple({"eigenvalues", "eigenvectors"}, {pairs[0], pairs[1]});
}

}  // namespace

Chapter eigen_chapter() {
  using G = const Given&;
  return {
      "Eigenproblems",
      {{"eigh(a, UPLO='L')", "Rising eigenvalues of a Hermitian matrix, and the vectors as columns",
        [](G given) { return named_pairs(eigenpairs(given, true)); }},
       {"eigvalsh(a, UPLO='L')", "The eigenvalues alone",
        [](G given) { return eigenpairs(given, false)[0]; }},
       {"scipy.linalg.eigh(a, b=None, lower=True, eigvals_only=False, overwrite_a=False, overwrite_b=False, "
        "type=1, check_finite=True, subset_by_index=None, !subset_by_value=None, driver=None)",
        "As eigh, or of a x = w b x for a positive definite b",
        [](G given) { return scipy_eigh(given, !given["eigvals_only"].is_true()); }},
       {"scipy.linalg.eigvalsh(a, b=None, lower=True, overwrite_a=False, overwrite_b=False, type=1, "
        "check_finite=True, subset_by_index=None, !subset_by_value=None, driver=None)",
        "The eigenvalues alone", [](G given) { return scipy_eigh(given, false); }},
       {"eig(a)", "Complex eigenvalues of any square matrix, and the vectors as columns",
        [](G given) { return named_pairs(general_pairs(given, true)); }},
       {"eigvals(a)", "The eigenvalues alone", [](G given) { return general_pairs(given, false)[0]; }}}};
}

}  // namespace crunch::language
