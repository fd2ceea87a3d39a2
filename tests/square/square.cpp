// Each problem is built from its answer, so no second implementation is needed.

#include <doctest/doctest.h>

#include <algorithm>
#include <complex>

#include "crunch/square/determinant.hpp"
#include "crunch/square/expm.hpp"
#include "crunch/square/triangular.hpp"
#include "team/samples.hpp"

namespace crunch::test {
namespace {

using Exact = std::complex<double>;

template <class T>
Exact exact_of(const T& value) {
  return {scalar_cast<c128>(value).re, scalar_cast<c128>(value).im};
}

template <class T>
T rounded_to(Exact value) {
  return scalar_cast<T>(c128{value.real(), value.imag()});
}

template <class T>
constexpr double rounding_of = std::numeric_limits<Real<T>>::epsilon();

/// Appends `H diag(values) H` for the reflection H along `v`, which is its own inverse.
template <class T>
void append_reflected(const std::vector<Exact>& values, const std::vector<T>& v, std::vector<T>& to) {
  double length = 0;
  Exact weighted = 0;
  for (std::size_t k = 0; k < v.size(); ++k) {
    length += std::norm(exact_of(v[k]));
    weighted += values[k] * std::norm(exact_of(v[k]));
  }
  for (std::size_t i = 0; i < v.size(); ++i) {
    for (std::size_t j = 0; j < v.size(); ++j) {
      const Exact outer = 2 / length * exact_of(v[i]) * std::conj(exact_of(v[j]));
      const Exact element =
          (i == j ? values[i] : 0) + outer * (2 / length * weighted - values[i] - values[j]);
      to.push_back(rounded_to<T>(element));
    }
  }
}

template <class T>
std::pair<std::vector<T>, std::vector<Real<T>>> determinants_of(const std::vector<T>& a, Index n,
                                                                const Machine& machine, bool has_logarithms) {
  const Index items = std::ssize(a) / (n * n);
  const auto values = on_device(poison<T>(items));
  const auto logarithms = on_device(poison<Real<T>>(items));
  Determinant<T> determinant({n}, machine);
  determinant.reserve(default_space(), items);
  const auto matrices = on_device(a);
  determinant(default_space(), items, matrices.data(), values.data(),
              has_logarithms ? logarithms.data() : nullptr);
  return {on_host(values), on_host(logarithms)};
}

/// The rows are shuffled, and the last matrix repeats one.
template <class T>
void check_determinants(Random& random, Index items, Index n) {
  std::vector<T> a;
  std::vector<Exact> products(items, 1);
  for (Exact& product : products) {
    std::vector<Exact> values;
    for (const T& value : random.values<T>(n)) {
      values.push_back(exact_of(value) / std::abs(exact_of(value)) * std::exp2(random.unit() - 0.5));
      product *= values.back();
    }
    append_reflected(values, random.values<T>(n), a);
    const auto row = [&](Index i) { return a.end() - (i + 1) * n; };
    for (Index i = 1; i < n; ++i) {
      const Index other = random.between(0, i);
      if (other != i) std::swap_ranges(row(i), row(i) + n, row(other)), product = -product;
    }
    if (&product == &products.back() && n > 1) std::copy_n(row(0), n, row(n - 1)), product = 0;
  }
  for (const Machine& machine : machines()) {
    INFO(items, " of order ", n, ", ", Determinant<T>({n}, machine).describe());
    const std::vector<T> found = determinants_of(a, n, machine, false).first;
    const auto [signs, logarithms] = determinants_of(a, n, machine, true);
    double worst = 0;
    for (Index item = 0; item < items; ++item) {
      const double scale = products[item] == 0.0 ? 1000 : std::abs(products[item]);
      worst += std::abs(exact_of(found[item]) - products[item]) / scale +
               std::abs(exact_of(signs[item]) * std::exp(double{logarithms[item]}) - products[item]) / scale;
    }
    CHECK(worst <= 8 * rounding_of<T> * static_cast<double>(items * n));
    if (!is_complex<T> && n > 1 && n <= 40) CHECK(exact_of(found.back()) == 0.0);
    const std::vector<T> first(a.begin(), a.begin() + n * n);
    CHECK(same_bits(determinants_of(first, n, machine, false).first.data(), found.data(), 1));
  }
}

template <class T>
void check_exponentials(Random& random, Index items, Index n) {
  std::vector<T> a;
  std::vector<T> wanted;
  for (Index item = 0; item < items; ++item) {
    std::vector<Exact> values;
    const double size = 6 * std::pow(random.unit(), 3);
    for (const T& value : random.values<T>(n)) values.push_back(exact_of(value) * size);
    const std::vector<T> v = random.values<T>(n);
    append_reflected(values, v, a);
    for (Exact& value : values) value = std::exp(value);
    append_reflected(values, v, wanted);
  }
  for (const Machine& machine : machines()) {
    Expm<T> expm(n, machine);
    INFO(items, " of order ", n, ", ", expm.describe());
    expm.reserve(default_space(), items);
    const auto matrices = on_device(a);
    const auto out = on_device(poison<T>(std::ssize(a)));
    expm(default_space(), items, matrices.data(), out.data());
    const std::vector<T> found = on_host(out);
    for (Index item = 0; item < items; ++item) {
      double error = 0;
      double size = 0;
      for (Index e = item * n * n; e < (item + 1) * n * n; ++e) {
        error += std::norm(exact_of(found[e]) - exact_of(wanted[e]));
        size += std::norm(exact_of(wanted[e]));
      }
      CHECK(std::sqrt(error / size) <= 40 * rounding_of<T>);
    }
    expm(default_space(), 1, matrices.data(), out.data());
    CHECK(same_bits(on_host(out), found));
  }
}

/// Two matrices, each with `columns` systems. What isn't to be read is NaN, and the second matrix is singular
/// unless its diagonal is taken for ones.
template <class T>
void check_substitutions(Random& random, Index n, Index columns) {
  const TriangularOptions options{n, random.coin(), random.coin(), random.between(0, 3) == 0};
  const std::vector<T> x = random.values<T>(2 * n * columns);
  std::vector<T> a = poison<T>(2 * n * n);
  std::vector<T> b;
  for (Index row = 0; row < 2 * n; ++row) {
    const Index i = row % n;
    std::vector<Exact> sums(columns);
    for (Index j = options.is_lower ? 0 : i; j < (options.is_lower ? i + 1 : n); ++j) {
      const T element = rounded_to<T>(exact_of(random.values<T>(1)[0]) / (4.0 * n) + (i == j ? 1.0 : 0.0));
      const bool is_one = i == j && options.has_unit_diagonal;
      if (!is_one) a[row * n + j] = options.is_conjugated ? conj(element) : element;
      for (Index k = 0; k < columns; ++k)
        sums[k] += (is_one ? 1.0 : exact_of(element)) * exact_of(x[(row - i + j) * columns + k]);
    }
    for (const Exact sum : sums) b.push_back(rounded_to<T>(sum));
  }
  a.back() = T{};
  const auto matrices = on_device(a);
  const auto sides = on_device(b);
  for (const Machine& machine : machines()) {
    INFO(columns, " of order ", n);
    const auto out = on_device(std::vector<T>(x.size()));
    const auto outcomes = on_device(std::vector<Outcome>(2 * columns, Outcome::doubtful));
    TriangularSolve<T>(options, machine)(
        default_space(), {matrices.data(), {2, columns, n, n}, {n * n, 0, n, 1}},
        dense<const T>(sides.data(), {2, n, columns}).transposed(),
        dense(out.data(), {2, n, columns}).transposed(), dense(outcomes.data(), {2, columns}));
    const std::vector<T> found = on_host(out);
    const Index solved = options.has_unit_diagonal ? 2 : 1;
    Index right = 0;
    for (Index e = 0; e < std::ssize(x); ++e) {
      const double error = std::abs(exact_of(found[e]) - exact_of(x[e]));
      right += (e < solved * n * columns ? error <= 16 * rounding_of<T> : std::isnan(error)) ? 1 : 0;
    }
    CHECK(right == std::ssize(x));
    CHECK(std::ranges::count(on_host(outcomes), Outcome::done) == solved * columns);
    CHECK(std::ranges::count(on_host(outcomes), Outcome::failed) == (2 - solved) * columns);
  }
}

}  // namespace

TEST_CASE_TEMPLATE("determinants are right at every order in registers, and beyond", T, f32, f64, c64, c128) {
  Random random(sizeof(T));
  for (Index n = 1; n <= 33; ++n) check_determinants<T>(random, n <= 4 ? 300 : 11, n);
  for (const Index n : {49, 125}) check_determinants<T>(random, 2, n);
}

TEST_CASE_TEMPLATE("a determinant's logarithm is right at the ends of the range", T, f32, f64, c64, c128) {
  using Limits = std::numeric_limits<Real<T>>;
  for (const double scale : {double{Limits::min()} / 64, double{Limits::max()} / 16}) {
    std::vector<T> a;
    for (const double element : {1, 2, 0, 4, 1, 1, 0, 2, 3}) a.push_back(scalar_cast<T>(element * scale));
    for (const Machine& machine : machines()) {
      const auto [signs, logarithms] = determinants_of(a, 3, machine, true);
      CHECK(exact_of(signs[0]) == -1.0);
      CHECK(logarithms[0] == doctest::Approx(std::log(23) + 3 * std::log(scale)).epsilon(1e-6));
    }
  }
}

TEST_CASE_TEMPLATE("exponentials are right, and don't depend on their neighbours' norms", T, f32, f64, c64,
                   c128) {
  Random random(1 + sizeof(T));
  for (const Index n : {1, 2, 3, 5, 9, 16, 17, 24, 25}) check_exponentials<T>(random, n < 9 ? 70 : 3, n);
}

TEST_CASE_TEMPLATE("substitution reads one triangle, and fails for a zero on the diagonal", T, f32, f64, c64,
                   c128) {
  Random random(2 + sizeof(T));
  for (const Index n : {1, 2, 4, 7, 32, 33, 90}) {
    for (const Index columns : {1, 21}) check_substitutions<T>(random, n, columns);
  }
}

}  // namespace crunch::test
