// Which items fail, and what that leaves of the others.

#include "crunch/solve/cholesky.hpp"
#include "solve/samples.hpp"

namespace crunch::test {
namespace {

/// Item 0 has a NaN and an infinity in B, item 1 a NaN and no factors, and item 2 a solution that overflows.
template <class T>
void check_right_sides(Random& random, const SolveOptions& options) {
  const Index n = options.n;
  Matrices<T> a = square_batch<T>(random, 3, n, options.assume);
  a.set(2, identity(n, 0.25));
  Matrices<T> b({3, n, options.columns}, Storage<T>::draw(random), &random);
  const auto set = [&](Index item, Index i, Index j, double value) {
    HostMatrix sides = b.item(item);
    sides.values[i + j * n].re = value;
    b.set(item, sides);
  };
  set(2, n - 1, 1, std::numeric_limits<Real<T>>::max());
  for (const Machine& machine : machines()) {
    for (const bool shared : {false, true}) {
      Strided<T> matrices = a.view();
      if (shared) matrices.strides[0] = 0;
      const Outcomes outcomes(3);
      set(0, 0, 0, 1);
      set(0, n - 1, 2, 1);
      const HostMatrix clean = solved(options, machine, matrices, b, outcomes).item(0);
      set(0, 0, 0, NAN);
      set(0, n - 1, 2, INFINITY);
      set(1, 0, 0, NAN);
      const Matrices<T> x = solved(options, machine, matrices, b, outcomes);
      CHECK(outcomes[0] == Outcome::failed_right_side);
      const HostMatrix own = x.item(0);
      CHECK(same_bits(&own.values[n], &clean.values[n], n));
      CHECK(std::ranges::count_if(own.values, [](c128 value) { return std::isnan(value.re); }) == 2 * n);
      if (shared) continue;
      for (const Index item : {1, 2}) CHECK((outcomes[item] == Outcome::failed && all_nan(x.item(item))));
    }
  }
}

/// Of every three items, the first is singular but for rounding, the second has lost half its digits, and the
/// third none. The rows and the columns of all are scaled over 16 powers of ten.
template <class T>
Matrices<T> nearly_singular_batch(Random& random, Index items, Index n, Assume assume) {
  Matrices<T> batch({items, n, n}, Storage<T>::draw(random), &random);
  for (Index item = 0; item < items; ++item) {
    HostMatrix a = batch.item(item);
    const double rest = std::pow(rounding_unit<T>, assume == Assume::positive ? 0.3 : 0.6);
    for (Index i = 0; i < n; ++i) a.values[i * (n + 1)].re += 2 * std::sqrt(static_cast<double>(n));
    for (Index i = 0; i < n && item % 3 < 2; ++i)
      a.values[i + (n - 1) * n] =
          a(i, 0) * 0.7 + a(i, n - 2) * 0.6 + a(i, n - 1) * (item % 3 == 0 ? 0 : rest);
    if (assume == Assume::positive) a = product("C", a, a);
    std::vector<double> scales(2 * n);
    for (double& scale : scales) scale = std::ldexp(1.1, static_cast<int>(random.between(-13, 13)));
    for (Index e = 0; e < n * n; ++e)
      a.values[e] = a.values[e] * (scales[e % n] * scales[e / n + (assume == Assume::positive ? 0 : n)]);
    batch.set(item, a);
  }
  return batch;
}

template <class T>
void check_nearly_singular(Random& random, Index items, Index n, Assume assume) {
  INFO("order ", n, ", positive: ", assume == Assume::positive);
  const Matrices<T> a = nearly_singular_batch<T>(random, items, n, assume);
  const Matrices<T> b({items, n, 2}, Storage<T>::draw(random), &random);
  const Outcomes outcomes(items);
  const auto check = [&](const Matrices<T>& results, Index item, bool fails) {
    CHECK((fails ? has_failed(outcomes[item]) : outcomes[item] == Outcome::done));
    CHECK(all_nan(results.item(item)) == fails);
  };
  for (const Machine& machine : machines()) {
    const Matrices<T> x = solved({n, 2, assume}, machine, a.view(), b, outcomes);
    for (Index item = 0; item < items; ++item) check(x, item, item % 3 == 0);
    for (const Index item : {0, 1}) {
      Strided<T> shared = a.view();
      shared.data += item * std::exchange(shared.strides[0], 0);
      check(solved({n, 2, assume}, machine, shared, b, outcomes), items - 1, item == 0);
    }
    if (assume == Assume::general) continue;
    Matrices<T> l({items, n, n}, Storage<T>::draw(random), nullptr);
    Cholesky<T> cholesky({.n = n}, machine);
    cholesky.reserve(default_space(), items);
    cholesky(default_space(), a.view().as_const(), l.view(), outcomes.view());
    l.download();
    for (Index item = 0; item < items; ++item) check(l, item, item % 3 == 0);
  }
}

}  // namespace

TEST_CASE_TEMPLATE("a column of B that is not finite spoils no other, and is told from a fault of A", T, f32,
                   c128) {
  Random random(6);
  for (const Index n : {1, 7, 80}) {
    check_right_sides<T>(random, {.n = n, .columns = 3});
    check_right_sides<T>(random, {.n = n, .columns = 3, .assume = Assume::positive});
  }
}

TEST_CASE_TEMPLATE("a matrix that is singular but for rounding fails, however it is scaled", T, f32, f64, c64,
                   c128) {
  Random random(11);
  for (const Index n : {2, 7, 19, 40, 150}) {
    for (const Assume assume : {Assume::general, Assume::positive})
      check_nearly_singular<T>(random, n < 50 ? 12 : 3, n, assume);
  }
}

}  // namespace crunch::test
