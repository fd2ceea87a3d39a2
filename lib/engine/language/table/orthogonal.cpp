#include <fmt/core.h>

#include <cfloat>

#include "engine/language/alignment.hpp"
#include "engine/language/array_manipulation.hpp"
#include "engine/language/elementwise.hpp"
#include "engine/language/function_table.hpp"
#include "engine/language/matrix_product.hpp"
#include "engine/language/reductions.hpp"
#include "engine/ops/algebra/eigen.hpp"
#include "engine/ops/algebra/lstsq.hpp"
#include "engine/ops/algebra/qr.hpp"

namespace crunch::language {
namespace {

Object qr(const Given& given) {
  const Array a = as_floating(given.array("a"));
  require_known_layout(a);
  const std::string& mode = given["mode"].string();
  if (mode != "reduced" && mode != "r") throw InputError("qr supports only the modes 'reduced' and 'r'");
  if (a.extent(-2) < a.extent(-1))
    throw InputError(fmt::format("qr supports no wide matrices; the shape is {}", to_string(a.shape())));
  Builder& builder = given.builder;
  const std::vector<Array> factors =
      builder.call("qr", ops::make_qr(builder.value_of(a), {}, builder.messages), {a});
  return mode == "r" ? factors[1] : Object::named_tuple({"Q", "R"}, {factors[0], factors[1]});
}

/// The values, and perhaps U and Vᴴ.
std::vector<Array> singular_factors(const char* name, const Array& a, bool has_vectors) {
  Builder& builder = *a.builder;
  return builder.call(name, ops::make_svd(builder.value_of(a), {has_vectors}, builder.messages), {a});
}

Object svd(const Given& given) {
  const Array a = matrices_given(given, "a");
  if (!given["compute_uv"].is_true()) return singular_factors("svd", a, false)[0];
  require_known_layout(a);
  if (given["full_matrices"].is_true() && a.extent(-2) != a.extent(-1)) {
    throw InputError(
        fmt::format("svd of a matrix that isn't square needs full_matrices=False; the shape is {}",
                    to_string(a.shape())));
  }
  const std::vector<Array> factors = singular_factors("svd", a, true);
  return Object::named_tuple({"U", "S", "Vh"}, {factors[1], factors[0], factors[2]});
}

/// NumPy's `pinv` and `lstsq` work in double, and their usual cut-offs lie far below single precision.
Array widened(const Array& a) { return converted(a, Type{true, a.is_complex()}); }

/// For each matrix, a power of two that takes it away from the ends of the range.
Array safe_factor(const Array& a) {
  const Array one = a.builder->constant({}, dtype::float64, {c128{1, 0}});
  if (a.size() == 0) return one;
  const Array peak =
      reduced(ops::Reduction::max, apply(Function::abs, {a}), {{a.rank() - 2, a.rank() - 1}, true});
  return where(apply(Function::less, {peak, 0x1p-800}), 0x1p300,
               where(apply(Function::less, {0x1p800, peak}), 0x1p-300, one));
}

/// `A⁺ = left @ right`. Either product with B can be cut into tiles.
struct InverseFactors {
  Array left;
  Array right;
  Array rank;
};

InverseFactors inverse_factors(const char* name, const Array& a, double rcond) {
  const Array factor = safe_factor(a);
  const std::vector<Array> factors = singular_factors(name, a * factor, true);
  const Array& s = factors[0];
  const int last = s.rank() - 1;
  const Array is_kept =
      apply(Function::less, {rcond * sliced(s, last, {0, std::min<Index>(s.extent(-1), 1)}), s});
  return {adjoint_of(factors[2]) * expanded(where(is_kept, 1 / s, 0.0), -2), adjoint_of(factors[1]) * factor,
          sum(is_kept, {{last}}) - apply(Function::isnan, {sum(s, {{last}})})};
}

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

/// X and the rank, for matrices in double.
std::pair<Array, Array> least_squares(const Array& a, const Array& b, double rcond) {
  Builder& builder = *a.builder;
  // The node takes each B whole, while a product can be cut into tiles.
  constexpr Index most_whole_columns = 16;
  if (b.extent(-1) <= most_whole_columns) {
    const Type data = common_type(builder, {a, b});
    const std::vector<Array> both{converted(a, data), converted(b, data)};
    const ops::LstsqSettings settings{.rcond = rcond, .vectors = false};
    const std::vector<Array> results = builder.call(
        "lstsq",
        ops::make_lstsq(builder.value_of(both[0]), builder.value_of(both[1]), settings, builder.messages),
        both);
    return {results[0], results[1]};
  }
  const InverseFactors inverse = inverse_factors("lstsq", a, rcond);
  const Array x = product(inverse.left, product(inverse.right, b));
  return {x, broadcast_to(inverse.rank, {x.shape().begin(), x.shape().end() - 2})};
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
      {{"svd(a, full_matrices=True, compute_uv=True, !hermitian=False)",
        "U, falling singular values and V^H. Only a square matrix may have full_matrices", svd},
       {"svdvals(x)", "The singular values alone",
        [](G given) { return singular_factors("svdvals", matrices_given(given, "x"), false)[0]; }},
       {"scipy.linalg.svd(a, full_matrices=True, compute_uv=True)", "As svd", svd},
       {"scipy.linalg.svdvals(a)", "As svdvals",
        [](G given) { return called(given.builder, "svdvals", {given["a"]}); }},
       {"pinv(a, rcond=None, !hermitian=False, rtol=1e-15)", "The pseudoinverse, computed in double", pinv},
       {"lstsq(a, b, rcond=None)",
        "The solution of least norm, squared residuals, rank and singular values, computed in double", lstsq},
       {"qr(a, mode='reduced')", "Q, and R with a positive diagonal", qr}}};
}

}  // namespace crunch::language
