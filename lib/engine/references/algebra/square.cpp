#include "engine/references/algebra/square.hpp"

#include <algorithm>
#include <cfloat>
#include <complex>

#include "engine/references/algebra/products.hpp"

namespace crunch::reference {

extern "C" {
void zgemm_(const char* a_op, const char* b_op, const int* rows, const int* columns, const int* inner,
            const c128* alpha, const c128* a, const int* a_pitch, const c128* b, const int* b_pitch,
            const c128* beta, c128* c, const int* c_pitch, std::size_t, std::size_t);
void zgeqrf_(const int* rows, const int* columns, c128* a, const int* pitch, c128* factors, c128* work,
             const int* elements, int* info);
void zgesvd_(const char* u_job, const char* v_job, const int* rows, const int* columns, c128* a,
             const int* pitch, double* values, c128* u, const int* u_pitch, c128* vh, const int* vh_pitch,
             c128* work, const int* elements, double* real_work, int* info, std::size_t, std::size_t);
}

namespace {

using LongComplex = std::complex<long double>;

LongComplex as_long(c128 value) { return {value.re, value.im}; }

/// A square matrix in memory, by rows. OpenBLAS's kernels read up to a column too far, so zeros follow it.
struct SquareMatrix {
  int n;
  Values values;

  explicit SquareMatrix(int order) : n(order), values(static_cast<std::size_t>(n) * (n + 2)) {}
  explicit SquareMatrix(const ItemArray& matrix) : SquareMatrix(static_cast<int>(matrix.shape[0])) {
    std::ranges::copy(matrix.values(whole(matrix.shape)), values.begin());
  }

  c128& operator()(Index i, Index j) { return values[i * n + j]; }
  c128 operator()(Index i, Index j) const { return values[i * n + j]; }

  [[nodiscard]] bool is_checkable() const {
    return n > 0 && std::ranges::all_of(values, Deviation::is_finite);
  }

  [[nodiscard]] long double norm() const {
    long double sum = 0;
    for (const c128 value : values) sum += Deviation::square(value);
    return std::sqrt(sum);
  }

  /// Divides it by the power of two that brings its norm below 1, unless that is less than `2^least`, and
  /// returns the exponent.
  int shrink(int least = -4 * DBL_MAX_EXP) {
    int exponent = 0;
    std::frexp(norm(), &exponent);
    exponent = std::max(exponent, least);
    for (c128& value : values) value = {std::ldexp(value.re, -exponent), std::ldexp(value.im, -exponent)};
    return exponent;
  }

  [[nodiscard]] SquareMatrix times(const SquareMatrix& right, double factor = 1) const {
    SquareMatrix product(n);
    const c128 alpha{factor, 0};
    const c128 beta{};
    zgemm_("N", "N", &n, &n, &n, &alpha, right.values.data(), &n, values.data(), &n, &beta,
           product.values.data(), &n, 1, 1);
    return product;
  }
};

long double rounding_unit(bool is_double) { return is_double ? DBL_EPSILON : FLT_EPSILON; }
long double least_normal(bool is_double) { return is_double ? DBL_MIN : FLT_MIN; }
long double largest_finite(bool is_double) { return is_double ? DBL_MAX : FLT_MAX; }

/// One that passes while `error` is within `allowed`.
Deviation deviation_within(long double error, long double allowed, bool is_double) {
  const double tolerance = residual_tolerance(is_double);
  return {.tolerance = tolerance,
          .scale = allowed * allowed / (tolerance * tolerance),
          .squared_error = std::isnan(error) ? HUGE_VALL : error * error,
          .values = 1};
}

/// A determinant, in units of the largest that a disturbed matrix may have.
struct KnownDeterminant {
  long double log_unit = 0;
  LongComplex value = 1;
  /// How far the disturbance may move it.
  long double allowed = 0;

  KnownDeterminant(SquareMatrix a, bool is_double) {
    const int n = a.n;
    const int exponent = a.shrink();
    const int elements = 100 * n;
    Values work(elements + 2 * static_cast<std::size_t>(n));
    std::vector<double> singular(6 * static_cast<std::size_t>(n));
    int info = 0;
    zgesvd_("N", "N", &n, &n, SquareMatrix(a).values.data(), &n, singular.data(), nullptr, &n, nullptr, &n,
            work.data(), &elements, singular.data() + n, &info, 1, 1);
    Values factors(n);
    zgeqrf_(&n, &n, a.values.data(), &n, factors.data(), work.data(), &elements, &info);

    const long double disturbance = 16 * rounding_unit(is_double) * std::max(singular[0], DBL_MIN);
    long double undisturbed = 1;
    long double log_size = 0;
    for (int j = 0; j < n; ++j) {
      log_unit += std::log(singular[j] + disturbance);
      undisturbed *= singular[j] / (singular[j] + disturbance);
      log_size += std::log(std::abs(as_long(a(j, j))));
      // The diagonal is real, and the reflector I - t v vᴴ has the determinant -t / conj(t).
      const LongComplex t = as_long(factors[j]);
      value *= (a(j, j).re < 0 ? -1.0L : 1.0L) * (t == 0.0L ? 1.0L : -t / std::conj(t));
    }
    value *= std::exp(log_size - log_unit);
    log_unit += std::log(2.0L) * exponent * n;
    allowed = 1 - undisturbed;
  }

  [[nodiscard]] long double in_units(long double logarithm) const { return std::exp(logarithm - log_unit); }
};

SquareMatrix plain_exponential(SquareMatrix a) {
  constexpr int degree = 18;
  const int squarings = a.shrink(0);
  SquareMatrix power(a.n);
  for (int k = degree + 1; k > 0; --k) {
    if (k <= degree) power = a.times(power, 1.0 / k);
    for (int i = 0; i < a.n; ++i) power(i, i).re += 1;
  }
  for (int k = 0; k < squarings; ++k) power = power.times(power);
  return power;
}

long double distance_between(const SquareMatrix& a, const SquareMatrix& b) {
  long double sum = 0;
  for (std::size_t e = 0; e < a.values.size(); ++e)
    sum += std::norm(as_long(a.values[e]) - as_long(b.values[e]));
  return std::sqrt(sum);
}

/// The larger, or NaN if either is.
long double worse_of(long double a, long double b) { return a < b || std::isnan(b) ? b : a; }

}  // namespace

Deviation check_determinant(const ItemArray& a, c128 determinant, bool is_double) {
  const SquareMatrix matrix(a);
  if (!matrix.is_checkable()) return {};
  const KnownDeterminant known(matrix, is_double);
  if (!Deviation::is_finite(determinant) && known.log_unit > std::log(largest_finite(is_double))) return {};
  const long double size = std::abs(as_long(determinant));
  const LongComplex found = size == 0 ? 0 : as_long(determinant) / size * known.in_units(std::log(size));
  const long double underflow = std::min(known.in_units(std::log(least_normal(is_double))), 1e100L);
  return deviation_within(std::abs(found - known.value), known.allowed + underflow, is_double);
}

Deviation check_slogdet(const ItemArray& a, c128 sign, double logarithm, bool is_double) {
  const SquareMatrix matrix(a);
  if (!matrix.is_checkable()) return {};
  const KnownDeterminant known(matrix, is_double);
  const long double rounding = 2 * rounding_unit(is_double) * std::abs(known.log_unit);
  return deviation_within(std::abs(as_long(sign) * known.in_units(logarithm) - known.value),
                          known.allowed + rounding, is_double);
}

Deviation check_exponential(const ItemArray& a, const ItemArray& exponential, bool is_double) {
  const SquareMatrix matrix(a);
  if (!matrix.is_checkable()) return {};
  const SquareMatrix exact = plain_exponential(matrix);
  if (!exact.is_checkable() || exact.norm() > largest_finite(is_double) / 4) return {};
  constexpr double step = 0x1p-40;
  SquareMatrix disturbed = matrix;
  for (std::size_t e = 0; e < disturbed.values.size(); ++e)
    disturbed.values[e] = disturbed.values[e] * (1 + step * std::sin(static_cast<double>(e * e)));
  const long double scale = exact.norm() * std::max(1.0L, matrix.norm() / 16) +
                            distance_between(plain_exponential(disturbed), exact) / step;
  Deviation deviation =
      deviation_within(distance_between(SquareMatrix(exponential), exact),
                       residual_tolerance(is_double) * scale + least_normal(is_double) * matrix.n, is_double);
  deviation.values = element_count(a.shape);
  return deviation;
}

Deviation check_eig(const ItemArray& a, const ItemArray& w, const std::optional<ItemArray>& v,
                    bool is_double) {
  SquareMatrix matrix(a);
  if (!matrix.is_checkable() || matrix.norm() > largest_finite(is_double)) return {};
  const int n = matrix.n;
  const long double unit = std::ldexp(1.0L, matrix.shrink());
  const Values values = w.values(whole(w.shape));
  long double error = 0;
  SquareMatrix power = matrix;
  for (int k = 1; k <= 3; ++k, power = power.times(matrix)) {
    LongComplex difference = 0;
    for (int j = 0; j < n; ++j) difference += std::pow(as_long(values[j]) / unit, k) - as_long(power(j, j));
    error = worse_of(error, std::abs(difference));
  }
  if (v) {
    const SquareMatrix vectors(*v);
    const SquareMatrix images = matrix.times(vectors);
    for (int j = 0; j < n; ++j) {
      long double length = 0;
      long double residual = 0;
      for (int i = 0; i < n; ++i) {
        length += std::norm(as_long(vectors(i, j)));
        residual += std::norm(as_long(images(i, j)) - as_long(vectors(i, j)) * as_long(values[j]) / unit);
      }
      error = worse_of(worse_of(error, std::sqrt(residual)), std::abs(length - 1));
    }
  }
  Deviation deviation =
      deviation_within(error, residual_tolerance(is_double) + n * least_normal(is_double) / unit, is_double);
  deviation.values = v ? Index{n} * (n + 1) : n;
  return deviation;
}

Deviation check_substitution(const ItemArray& a, const TriangularForm& form, const ItemArray& x,
                             const ItemArray& b, bool is_double) {
  SquareMatrix triangle(a);
  for (int i = 0; i < triangle.n; ++i) {
    for (int j = form.is_lower ? i + 1 : 0; j < (form.is_lower ? triangle.n : i); ++j) triangle(i, j) = {};
    if (form.has_unit_diagonal) triangle(i, i) = {1, 0};
  }
  if (!triangle.is_checkable() || !std::ranges::all_of(b.values(whole(b.shape)), Deviation::is_finite))
    return {};
  triangle.values.resize(element_count(a.shape));
  return check_residual(graph::array_of(a.shape, std::move(triangle.values)), x, b, is_double);
}

}  // namespace crunch::reference
