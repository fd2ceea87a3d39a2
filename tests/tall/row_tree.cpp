#include "crunch/tall/row_tree.hpp"

#include <doctest/doctest.h>

#include "blas/reference.hpp"

namespace crunch::test {
namespace {

/// Householder's QR as a textbook has it, with LAPACK's choice of signs. It returns R.
HostMatrix textbook_r(HostMatrix a) {
  const Index m = a.rows;
  const Index n = a.columns;
  for (Index j = 0; j < n; ++j) {
    std::vector<c128> v(a.values.begin() + j * m + j, a.values.begin() + (j + 1) * m);
    double tail = 0;
    for (std::size_t i = 1; i < v.size(); ++i) tail += norm(v[i]);
    if (tail == 0 && v[0].im == 0) continue;
    const double beta = -std::copysign(std::sqrt(tail + norm(v[0])), v[0].re);
    v[0].re -= beta;
    const c128 factor = conj(v[0]) * (1 / (beta * norm(v[0])));
    for (Index k = j; k < n; ++k) {
      c128* const x = &a.values[k * m + j];
      c128 product{};
      for (Index i = 0; i < m - j; ++i) product = product + conj(v[i]) * x[i];
      for (Index i = 0; i < m - j; ++i) x[i] = x[i] + factor * product * v[i];
    }
  }
  HostMatrix r{n, n, std::vector<c128>(n * n)};
  for (Index e = 0; e < n * n; ++e) r.values[e] = e % n <= e / n ? a(e % n, e / n) : c128{};
  return r;
}

enum Kind { ordinary, zero_column, zero_pivot, all_ones, tiny, huge, not_finite, kind_count };

template <class T>
double scale_of(Index kind) {
  const int most = std::numeric_limits<Real<T>>::max_exponent - 16;
  return std::ldexp(1.0, kind == tiny ? -most : kind == huge ? most : 0);
}

HostMatrix times(HostMatrix a, double factor) {
  for (c128& value : a.values) value = value * factor;
  return a;
}

template <class T>
Matrices<T> one_of_each_kind(Random& random, Index rows, Index n) {
  Matrices<T> batch({kind_count, rows, n}, Matrices<T>::Storage::draw(random), &random);
  for (Index kind = 0; kind < kind_count; ++kind) {
    HostMatrix a = batch.item(kind);
    if (kind == zero_column) std::fill_n(a.values.begin() + n / 2 * rows, rows, c128{});
    if (kind == zero_pivot) a.values[0] = {};
    if (kind == all_ones) std::ranges::fill(a.values, c128{1, 0});
    if (kind == not_finite) a.values[random.between(0, rows * n - 1)].re = random.coin() ? NAN : INFINITY;
    batch.set(kind, times(a, scale_of<T>(kind)));
  }
  return batch;
}

template <class T>
void check_tree(Random& random, Index rows, Index n) {
  const Matrices<T> a = one_of_each_kind<T>(random, rows, n);
  const double allowed = 8 * std::numeric_limits<Real<T>>::epsilon() * std::sqrt(static_cast<double>(n));
  for (const Machine& machine : machines()) {
    Matrices<T> q({kind_count, rows, n}, Matrices<T>::Storage::draw(random), nullptr);
    Matrices<T> r({kind_count, n, n}, Matrices<T>::Storage::draw(random), nullptr);
    const Buffer<Outcome> outcomes = on_device(std::vector(kind_count, Outcome::doubtful));
    RowTree<T> tree(rows, n, machine);
    tree.reserve(default_space(), kind_count);
    tree.factor(default_space(), a.view().as_const(), r.view(), dense(outcomes.data(), {kind_count}));
    tree.expand(default_space(), {}, q.view());
    q.download(), r.download();
    for (Index kind = 0; kind < kind_count; ++kind) {
      INFO(rows, " x ", n, ", kind ", kind, ", ", tree.describe());
      CHECK(on_host(outcomes)[kind] == (kind == not_finite ? Outcome::failed : Outcome::done));
      if (kind == not_finite) {
        CHECK(std::ranges::all_of(q.item(kind).values, [](c128 value) { return std::isnan(value.re); }));
        continue;
      }
      const HostMatrix own = times(a.item(kind), 1 / scale_of<T>(kind));
      const HostMatrix triangle = times(r.item(kind), 1 / scale_of<T>(kind));
      HostMatrix gram = product("C", q.item(kind), q.item(kind));
      for (Index i = 0; i < n; ++i) gram.values[i * (n + 1)].re -= 1;
      CHECK(gram.norm() <= 4 * allowed * std::sqrt(static_cast<double>(n)));
      CHECK(distance(product("N", q.item(kind), triangle), own) <= allowed * own.norm());
      CHECK(distance(triangle, textbook_r(own)) <= 100 * allowed * own.norm());
    }
  }
}

}  // namespace

TEST_CASE_TEMPLATE("QR has LAPACK's signs at any rank and scale", T, f32, f64, c64, c128) {
  Random random(1);
  for (const Shape& shape : std::vector<Shape>{{1, 1}, {3, 3}, {17, 8}, {75, 70}, {513, 4}, {1100, 9}})
    check_tree<T>(random, shape[0], shape[1]);
}

TEST_SUITE("sweep") {
  TEST_CASE_TEMPLATE("QR holds at random sizes", T, f32, f64, c64, c128) {
    Random random(2);
    for (int draw = 0; draw < (on_gpu ? 8 : 1); ++draw) {
      const Index n = random.log_between(1, on_gpu ? 290 : 16);
      check_tree<T>(random, n + random.log_between(1, on_gpu ? 1500 : 600), n);
    }
    check_tree<T>(random, on_gpu ? 70000 : 1030, on_gpu ? 5 : 2);
  }
}

}  // namespace crunch::test
