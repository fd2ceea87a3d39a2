#include "engine/references/algebra/decompositions.hpp"

#include <algorithm>
#include <cfloat>

#include "engine/references/algebra/products.hpp"
#include "engine/references/algebra/reference_product.hpp"

namespace crunch::reference {

extern "C" {
void zheev_(const char* job, const char* triangle, const int* n, c128* a, const int* pitch, double* values,
            c128* work, const int* elements, double* real_work, int* info, std::size_t, std::size_t);
void zgesvd_(const char* u_job, const char* v_job, const int* rows, const int* columns, c128* a,
             const int* pitch, double* values, c128* u, const int* u_pitch, c128* vh, const int* vh_pitch,
             c128* work, const int* elements, double* real_work, int* info, std::size_t, std::size_t);
}

namespace {

/// A matrix in memory, divided by 2 to the power of `exponent`.
struct Scaled {
  Shape shape;
  Values values;
  int exponent = 0;

  /// So that its largest part lies from 1/2 to 1.
  explicit Scaled(const ItemArray& matrix) : shape(matrix.shape), values(matrix.values(whole(shape))) {
    double peak = 0;
    for (const c128 value : values) peak = std::max({peak, std::abs(value.re), std::abs(value.im)});
    if (std::isfinite(peak)) std::frexp(peak, &exponent);
    divide();
  }

  Scaled(const ItemArray& matrix, int given)
      : shape(matrix.shape), values(matrix.values(whole(shape))), exponent(given) {
    divide();
  }

  [[nodiscard]] ItemArray array() const { return graph::array_of(shape, values); }

  [[nodiscard]] double norm() const {
    long double sum = 0;
    for (const c128 value : values) sum += Deviation::square(value);
    return static_cast<double>(std::sqrt(sum));
  }

  /// Below this a stored number is subnormal, and has fewer digits.
  [[nodiscard]] long double least(bool is_double) const {
    return std::ldexp(static_cast<long double>(is_double ? DBL_MIN : FLT_MIN), -exponent);
  }

  /// Whether its values may be too large to store.
  [[nodiscard]] bool may_overflow(bool is_double) const {
    return std::ldexp(norm(), exponent) > (is_double ? DBL_MAX : FLT_MAX);
  }

  [[nodiscard]] bool is_finite() const { return std::ranges::all_of(values, Deviation::is_finite); }

 private:
  void divide() {
    for (c128& value : values) value = {std::ldexp(value.re, -exponent), std::ldexp(value.im, -exponent)};
  }
};

Deviation worst_of(std::initializer_list<Deviation> deviations) {
  return std::ranges::max(deviations, {}, &Deviation::error);
}

Deviation skew_of(const ItemArray& q, bool is_double) {
  return check_residual(conjugated(transposed(q)), q, identity(q.shape[1]), is_double);
}

/// Of `a v = u diag(s)`.
Deviation mapping_of(const ItemArray& a, const ItemArray& v, const ItemArray& u, const Scaled& s,
                     bool is_double) {
  Values images = u.values(whole(u.shape));
  for (std::size_t i = 0; i < images.size(); ++i) images[i] = images[i] * s.values[i % s.values.size()].re;
  Deviation deviation = check_residual(a, v, graph::array_of(u.shape, images), is_double);
  deviation.scale += s.least(is_double) * s.least(is_double) * s.values.size();
  return deviation;
}

/// Fails if a value is not finite although the matrix leaves it room.
Deviation range_of(const Scaled& a, const Scaled& values, bool is_double) {
  const bool is_wrong = !values.is_finite() && !a.may_overflow(is_double);
  return {.tolerance = residual_tolerance(is_double), .scale = 1, .squared_error = is_wrong ? HUGE_VALL : 0};
}

Deviation compared(const Scaled& a, const Scaled& values, const double* exact, bool is_double) {
  const long double scale = a.norm() + values.least(is_double) * values.values.size();
  Deviation deviation{.tolerance = residual_tolerance(is_double), .scale = scale * scale};
  for (std::size_t k = 0; k < values.values.size(); ++k) {
    if (Deviation::is_finite(values.values[k]) || !a.may_overflow(is_double))
      deviation.add(values.values[k], {exact[k], 0});
  }
  return deviation;
}

/// Enough for LAPACK to work in blocks.
int work_for(int rows, int columns) { return std::max(rows, columns) + 100 * std::min(rows, columns); }

Values product_of(const Scaled& a, const Values& x, bool is_adjoint) {
  const auto matrix = dense(a.values.data(), a.shape);
  Values product(a.shape[is_adjoint ? 1 : 0]);
  Values column = x;
  // Aᴴ x is the conjugate of Aᵀ conj(x).
  if (is_adjoint) std::ranges::transform(x, column.begin(), [](c128 value) { return conj(value); });
  if (is_adjoint) {
    add_product(dense<const c128>(column.data(), {1, a.shape[0]}), matrix,
                dense(product.data(), {1, a.shape[1]}));
  } else {
    add_product(matrix, dense<const c128>(column.data(), {a.shape[1], 1}),
                dense(product.data(), {a.shape[0], 1}));
  }
  if (is_adjoint) std::ranges::transform(product, product.begin(), [](c128 value) { return conj(value); });
  return product;
}

ItemArray column_of(const ItemArray& matrix, Index j) {
  return graph::array_of({matrix.shape[0], 1}, matrix.values({{0, j}, {matrix.shape[0], 1}}));
}

/// OpenBLAS's kernels read up to a column too far, which may be a page that isn't mapped.
Values padded(Values values, int column) {
  values.resize(values.size() + 2 * static_cast<std::size_t>(column));
  return values;
}

}  // namespace

Deviation check_eigenvectors(const ItemArray& a, const ItemArray& w, const ItemArray& v, bool is_double) {
  const Scaled matrix(a);
  const Scaled values(w, matrix.exponent);
  return worst_of({mapping_of(matrix.array(), v, v, values, is_double), skew_of(v, is_double),
                   range_of(matrix, values, is_double)});
}

Deviation check_singular_vectors(const ItemArray& a, const ItemArray& s, const ItemArray& u,
                                 const ItemArray& v, bool is_double) {
  const Scaled matrix(a);
  const Scaled values(s, matrix.exponent);
  const ItemArray scaled = matrix.array();
  return worst_of({mapping_of(scaled, v, u, values, is_double),
                   mapping_of(conjugated(transposed(scaled)), u, v, values, is_double), skew_of(u, is_double),
                   skew_of(v, is_double), range_of(matrix, values, is_double)});
}

Deviation check_eigenvalues(const ItemArray& a, const ItemArray& w, bool is_double) {
  const Scaled matrix(a);
  const int n = static_cast<int>(a.shape[0]);
  const int elements = work_for(n, n);
  std::vector<double> exact(std::size_t{4} * n);
  int info = 0;
  if (n > 0)
    zheev_("N", "L", &n, padded(matrix.values, n).data(), &n, exact.data(),
           padded(Values(elements), n).data(), &elements, &exact[n], &info, 1, 1);
  return compared(matrix, {w, matrix.exponent}, exact.data() + n - w.shape[0], is_double);
}

Deviation check_singular_values(const ItemArray& a, const ItemArray& s, bool is_double) {
  const Scaled matrix(a);
  // LAPACK sees the transpose, which has the same values.
  const int rows = static_cast<int>(a.shape[1]);
  const int columns = static_cast<int>(a.shape[0]);
  const int n = std::min(rows, columns);
  const int longer = std::max(rows, columns);
  const int elements = work_for(rows, columns);
  const int one = 1;
  std::vector<double> exact(std::size_t{6} * n);
  int info = 0;
  if (n > 0) {
    zgesvd_("N", "N", &rows, &columns, padded(matrix.values, longer).data(), &rows, exact.data(), nullptr,
            &one, nullptr, &one, padded(Values(elements), longer).data(), &elements, &exact[n], &info, 1, 1);
  }
  return compared(matrix, {s, matrix.exponent}, exact.data(), is_double);
}

Deviation check_least_squares(const ItemArray& a, const ItemArray& x, const ItemArray& b, double rcond,
                              bool is_double) {
  constexpr Index width = 4;
  const Scaled matrix(a);
  const double size = matrix.norm();
  Deviation worst{.tolerance = residual_tolerance(is_double) + rcond};
  Index values = 0;
  for (Index j = 0; j < std::min(x.shape[1], 2 * width) && !matrix.values.empty(); ++j) {
    const Scaled side(column_of(outer_columns(b, width), j));
    const Scaled solution(column_of(outer_columns(x, width), j), side.exponent - matrix.exponent);
    // An infinite solution is too large to store, which the report tells.
    const bool overflows = std::ranges::any_of(
        solution.values, [](c128 value) { return std::isinf(value.re) || std::isinf(value.im); });
    if (!side.is_finite() || overflows) continue;
    Values residual = product_of(matrix, solution.values, false);
    std::ranges::transform(residual, side.values, residual.begin(), std::minus{});
    const long double scale =
        size * (size * (solution.norm() + solution.least(is_double) * a.shape[1]) + side.norm());
    Deviation deviation{.tolerance = worst.tolerance, .scale = scale * scale};
    for (const c128 slope : product_of(matrix, residual, true)) deviation.add(slope, {});
    values += deviation.values;
    worst = worst_of({deviation, worst});
  }
  worst.values = values;
  return worst;
}

}  // namespace crunch::reference
