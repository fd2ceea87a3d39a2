#include "crunch/blas/gram.hpp"

#include <doctest/doctest.h>

#include "reference.hpp"
#include "team/cards.hpp"

namespace crunch::test {
namespace {

template <class T>
struct GramProblem {
  using Storage = typename Matrices<T>::Storage;

  GramProblem(Random& random, Index items, const GramOptions& options)
      : options(options),
        a({items, options.rows, options.columns}, Storage::draw(random), &random),
        c({items, options.columns, options.columns}, Storage::draw(random),
          options.beta == c128{} ? nullptr : &random) {}

  [[nodiscard]] Matrices<T> solve(const Machine& machine, Index first, Index items,
                                  Index rows_per_step) const {
    Matrices<T> out({items, options.columns, options.columns}, {.gap = 1}, nullptr);
    Gram<T> gram(options, machine);
    gram.reserve(ExecutionSpace(), items, rows_per_step);
    for (Index row = 0; row == 0 || row < options.rows; row += std::max<Index>(rows_per_step, 1)) {
      Strided<const T> rows = a.items(first, items).as_const();
      rows.data += row * rows.strides[1];
      rows.shape[1] = std::min(rows_per_step, options.rows - row);
      gram(ExecutionSpace(), rows, row, c.items(first, items).as_const(), out.view());
    }
    out.download();
    return out;
  }

  /// Element (i, j), by the rules for the triangles and the diagonal.
  [[nodiscard]] c128 expected(const HostMatrix& sums, const HostMatrix& addend, Index i, Index j) const {
    const bool hermitian = options.conjugate != Conjugate::none;
    if (options.triangle == Triangle::full && i < j) {
      return hermitian ? conj(expected(sums, addend, j, i)) : expected(sums, addend, j, i);
    }
    if (options.triangle == Triangle::upper ? i > j : i < j) return addend(i, j);
    const c128 value = options.alpha * sums(i, j) + options.beta * addend(i, j);
    return {value.re, hermitian && i == j ? 0 : value.im};
  }

  void check(const Matrices<T>& out, Index item) const {
    const Index n = options.columns;
    const HostMatrix matrix =
        options.conjugate == Conjugate::second ? conjugated(a.item(item)) : a.item(item);
    const HostMatrix sums = product(options.conjugate == Conjugate::none ? "T" : "C", matrix, matrix);
    const HostMatrix addend =
        options.beta == c128{} ? HostMatrix{n, n, std::vector<c128>(n * n)} : c.item(item);
    HostMatrix error = out.item(item);
    bool real_diagonal = true;
    for (Index i = 0; i < n; ++i) real_diagonal = real_diagonal && error(i, i).im == 0;
    for (Index e = 0; e < n * n; ++e)
      error.values[e] = error.values[e] - expected(sums, addend, e % n, e / n);
    // The reference adds long columns in plain double, and has a rounding error of its own.
    const double slack = sizeof(Real<T>) == 8 ? 1 + std::sqrt(static_cast<double>(options.rows)) / 20 : 1;
    CHECK(error.norm() <= slack * tolerance<T> * (matrix.norm() * matrix.norm() + addend.norm()));
    CHECK((real_diagonal || options.conjugate == Conjugate::none));
  }

  GramOptions options;
  Matrices<T> a;
  Matrices<T> c;
};

/// Random scalars, strides, conjugation and triangle. With beta zero, C is NaN.
template <class T>
void check_gram(Random& random, Index items, Index rows, Index columns,
                const std::vector<Machine>& all = machines(), std::optional<Conjugate> given = {}) {
  const auto conjugate = given.value_or(static_cast<Conjugate>(random.between(0, 2)));
  const auto scalar = [&] {
    return conjugate == Conjugate::none ? draw_scalar<T>(random) : draw_scalar<Real<T>>(random);
  };
  const GramOptions options{rows,
                            columns,
                            conjugate,
                            static_cast<Triangle>(random.between(0, 2)),
                            random.coin() ? c128{1, 0} : scalar(),
                            random.coin() ? c128{} : scalar()};
  const GramProblem<T> problem(random, items, options);
  for (const Machine& machine : all) {
    INFO(items, " of ", rows, "x", columns, ", ", Gram<T>(options, machine).describe());
    const Matrices<T> out = problem.solve(machine, 0, items, rows);
    CHECK(out.written_exactly());
    problem.check(out, random.between(0, items - 1));
    const Matrices<T> alone = problem.solve(machine, items - 1, 1, gram_block_rows * random.between(1, 5));
    CHECK(same_bits(alone.item(0).values, out.item(items - 1).values));
  }
}

}  // namespace

TEST_CASE_TEMPLATE("gram writes every wanted element and no other, at the edges of its tiles", T, f32, f64,
                   c64, c128) {
  Random random(13 + sizeof(T));
  for (const Index n : {1, 4, 7, 16, 31, 32, 33, 65, 127, 129, 290})
    check_gram<T>(random, 2, random.between(70, 150), n);
  check_gram<T>(random, 300, 16, 4);
  check_gram<T>(random, 3, 0, 5);
  check_gram<T>(random, 3, 5000, 6);
}

TEST_CASE_TEMPLATE("gram is right for every narrow width, with tensor cores and without", T, f32, c64) {
  Random random(14);
  for (Index n = 1; n <= 32; ++n) {
    check_gram<T>(random, 2, random.log_between(65, 1200), n);
    check_gram<T>(random, 2, random.between(65, 200), n, {t4});
  }
}

TEST_CASE("gram is right in Gauss's way, whichever factor is conjugated") {
  Random random(15);
  for (const Conjugate conjugate : {Conjugate::none, Conjugate::first, Conjugate::second}) {
    for (const Index n : {11, 19, 30})
      check_gram<c64>(random, 2, n == 19 ? 1250 : 150, n, machines(), conjugate);
  }
}

TEST_SUITE("sweep") {
  TEST_CASE_TEMPLATE("gram is right on random shapes, and has the same bits alone and in steps", T, f32, f64,
                     c64, c128) {
    Random random(200 + sizeof(T) + is_complex<T>);
    for (int trial = 0; trial < 60; ++trial) {
      const Index columns = random.log_between(1, 300);
      const Index rows =
          random.log_between(1, std::min(20000.0, 2e6 / static_cast<double>(columns * columns)));
      check_gram<T>(random, random.between(1, 3), rows, columns);
    }
    check_gram<T>(random, 2, 70 * gram_block_rows + 1, 3);
    check_gram<T>(random, 1, gram_block_rows + 9, 135);
    check_gram<T>(random, 70001, 3, 2);
  }

  TEST_CASE("the Gram matrix of 2^25 rows of ones is exact in single precision") {
    constexpr Index rows = Index{1} << 25;
    const auto one = on_device(std::vector<f32>{1, 1});
    const auto out = on_device(poison<f32>(4));
    Gram<f32> gram({.rows = rows, .columns = 2});
    gram.reserve(ExecutionSpace(), 1, rows);
    gram(ExecutionSpace(), {one.data(), {rows, 2}, {0, 1}}, 0, {}, dense(out.data(), {2, 2}));
    CHECK(on_host(out) == std::vector<f32>(4, 33554432));
  }
}

}  // namespace crunch::test
