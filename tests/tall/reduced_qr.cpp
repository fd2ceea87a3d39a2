#include <doctest/doctest.h>

#include "blas/reference.hpp"
#include "crunch/tall/reduced_qr.hpp"
#include "crunch/team/detail/instructions/tensor_cores.hpp"
#include "team/cards.hpp"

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

/// The norm of `QᴴQ - I`. In double, the sum of 70,000 equal terms would err more than Q does.
double skew_of(const HostMatrix& q) {
  long double squares = 0;
  for (Index e = 0; e < q.columns * q.columns; ++e) {
    const Index j = e / q.columns;
    const Index k = e % q.columns;
    long double re = j == k ? -1 : 0;
    long double im = 0;
    for (Index i = 0; i < q.rows; ++i) {
      const c128 term = conj(q(i, j)) * q(i, k);
      re += term.re, im += term.im;
    }
    squares += re * re + im * im;
  }
  return std::sqrt(static_cast<double>(squares));
}

enum Kind {
  ordinary,
  nearly_dependent,
  triangular,
  zero_column,
  zero_pivot,
  all_ones,
  tiny,
  huge,
  not_finite,
  kind_count
};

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
    for (Index e = 0; e < rows * n; ++e) {
      if (kind == nearly_dependent && e >= rows) a.values[e] = a.values[e % rows] + a.values[e] * 0x1p-8;
      if (kind == triangular && e % rows >= e / rows) a.values[e] = c128{e % rows == e / rows ? 9.0 : 0.0, 0};
    }
    if (kind == zero_pivot) a.values[0] = {};
    if (kind == all_ones) std::ranges::fill(a.values, c128{1, 0});
    if (kind == not_finite) a.values[random.between(0, rows * n - 1)].re = random.coin() ? NAN : INFINITY;
    batch.set(kind, times(a, scale_of<T>(kind)));
  }
  return batch;
}

template <class T>
struct Factored {
  Matrices<T> q;
  Matrices<T> r;
  std::vector<Outcome> outcomes;

  Factored(Random& random, const Strided<T>& a, const Machine& machine, bool is_positive = false)
      : q(a.shape, Matrices<T>::Storage::draw(random), nullptr),
        r({a.shape[0], a.shape[2], a.shape[2]}, Matrices<T>::Storage::draw(random), nullptr) {
    const Buffer<Outcome> found = on_device(std::vector(a.shape[0], Outcome::doubtful));
    ReducedQr<T> qr({a.shape[1], a.shape[2], is_positive}, machine);
    qr.reserve(default_space(), a.shape[0]);
    qr(default_space(), a.as_const(), q.view(), r.view(), dense(found.data(), {a.shape[0]}));
    q.download(), r.download();
    outcomes = on_host(found);
  }
};

template <class T>
void check_qr(Random& random, Index rows, Index n, const std::vector<Machine>& all = machines()) {
  const Matrices<T> a = one_of_each_kind<T>(random, rows, n);
  const double allowed = 8 * std::numeric_limits<Real<T>>::epsilon() * std::sqrt(static_cast<double>(n));
  for (const Machine& machine : all) {
    const auto [q, r, outcomes] = Factored<T>(random, a.view(), machine);
    for (Index kind = 0; kind < kind_count; ++kind) {
      INFO(rows, " x ", n, ", kind ", kind);
      CHECK(outcomes[kind] == (kind == not_finite ? Outcome::failed : Outcome::done));
      if (kind == not_finite) {
        CHECK(std::ranges::all_of(q.item(kind).values, [](c128 value) { return std::isnan(value.re); }));
        continue;
      }
      const HostMatrix own = times(a.item(kind), 1 / scale_of<T>(kind));
      const HostMatrix triangle = times(r.item(kind), 1 / scale_of<T>(kind));
      CHECK(skew_of(q.item(kind)) <= 4 * allowed * std::sqrt(static_cast<double>(n)));
      CHECK(distance(product("N", q.item(kind), triangle), own) <= allowed * own.norm());
      CHECK(distance(triangle, textbook_r(own)) <= 100 * allowed * own.norm());
    }
  }
}

/// The GPU at hand, or one with tensor cores that a CPU plays.
Machine with_tensor_cores(LaneOrder order) {
  Machine machine = on_gpu ? this_machine() : h100;
  machine.lane_order = order;
  return machine;
}

}  // namespace

TEST_CASE_TEMPLATE("QR has LAPACK's signs at any rank and scale", T, f32, f64, c64, c128) {
  Random random(1);
  for (const Shape& shape : std::vector<Shape>{{1, 1}, {3, 3}, {17, 8}, {75, 70}, {513, 4}, {1100, 9}})
    check_qr<T>(random, shape[0], shape[1]);
}

TEST_CASE_TEMPLATE("Cholesky QR has the same signs and accuracy", T, f32, f64, c64, c128) {
  Random random(4);
  check_qr<T>(random, 33, 33, {with_tensor_cores(LaneOrder::forward)});
  check_qr<T>(random, 520, 9, {with_tensor_cores(LaneOrder::reverse)});
  check_qr<T>(random, 140, is_complex<T> ? 35 : 70, {with_tensor_cores(LaneOrder::reverse)});
}

TEST_CASE_TEMPLATE("each matrix of a batch takes Cholesky QR or reflectors by itself", T, f32, c128) {
  Random random(5);
  const Machine machine = with_tensor_cores(LaneOrder::forward);
  const Matrices<T> a = one_of_each_kind<T>(random, 70, 33);
  const Factored<T> all(random, a.view(), machine);
  const Factored<T> by_reflectors(random, a.view(), t4);
  for (const Kind kind : {ordinary, nearly_dependent, triangular, zero_column, zero_pivot, all_ones}) {
    const std::vector<c128> q = all.q.item(kind).values;
    const bool is_refused = kind > nearly_dependent || !has_fast_tensor_cores(machine);
    CHECK(same_bits(q, by_reflectors.q.item(kind).values) == is_refused);
    CHECK(same_bits(q, Factored<T>(random, a.items(kind, 1), machine).q.item(0).values));
  }
  const HostMatrix r = Factored<T>(random, a.items(nearly_dependent, 1), machine, true).r.item(0);
  for (Index j = 0; j < r.columns; ++j)
    CHECK(r(j, j) == c128{std::abs(all.r.item(nearly_dependent)(j, j).re), 0});
}

TEST_SUITE("sweep") {
  TEST_CASE_TEMPLATE("QR holds at random sizes", T, f32, f64, c64, c128) {
    Random random(2);
    for (int draw = 0; draw < (on_gpu ? 8 : 1); ++draw) {
      const Index n = random.log_between(1, on_gpu ? 290 : 16);
      check_qr<T>(random, n + random.log_between(1, on_gpu ? 1500 : 600), n);
    }
    check_qr<T>(random, on_gpu ? 70000 : 1030, on_gpu ? 5 : 2);
  }
}

}  // namespace crunch::test
