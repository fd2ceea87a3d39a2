#include "crunch/blas/gemv.hpp"

#include <doctest/doctest.h>

#include "reference.hpp"

namespace crunch::test {
namespace {

/// A batch of one-column matrices, as vectors.
template <class T>
Strided<T> as_vectors(Strided<T> array) {
  array.shape.pop_back();
  array.strides.pop_back();
  return array;
}

template <class T>
struct GemvProblem {
  using Storage = typename Matrices<T>::Storage;

  GemvProblem(Random& random, Index items, const GemvOptions& options, const Storage& storage)
      : options(options),
        a({items, options.rows, options.columns}, storage, &random),
        x({items, options.columns, 1}, Storage::draw(random), &random),
        y({items, options.rows, 1}, Storage::draw(random), options.beta == c128{} ? nullptr : &random) {}

  [[nodiscard]] Matrices<T> solve(const Machine& machine, Index first, Index items) const {
    Matrices<T> out({items, options.rows, 1}, {.gap = 1}, nullptr);
    Gemv<T> gemv(options, machine);
    gemv.reserve(ExecutionSpace(), items);
    gemv(ExecutionSpace(), a.items(first, items).as_const(), as_vectors(x.items(first, items)).as_const(),
         as_vectors(y.items(first, items)).as_const(), as_vectors(out.view()));
    out.download();
    return out;
  }

  [[nodiscard]] bool is_right(const Matrices<T>& out, Index item) const {
    const HostMatrix matrix = options.conjugate ? conjugated(a.item(item)) : a.item(item);
    const HostMatrix addend =
        options.beta == c128{} ? HostMatrix{0, 0, std::vector<c128>(options.rows)} : y.item(item);
    const HostMatrix actual = out.item(item);
    HostMatrix error = product("N", matrix, x.item(item));
    for (Index i = 0; i < options.rows; ++i) {
      error.values[i] = options.alpha * error.values[i] + options.beta * addend.values[i] - actual.values[i];
    }
    return error.norm() <= tolerance<T> * (matrix.norm() * x.item(item).norm() + addend.norm());
  }

  GemvOptions options;
  Matrices<T> a;
  Matrices<T> x;
  Matrices<T> y;
};

/// Random scalars, strides and policy. With beta zero, y is NaN.
template <class T>
void check_gemv(Random& random, Index items, Index rows, Index columns) {
  auto storage = Matrices<T>::Storage::draw(random);
  storage.shared = random.between(0, 2) == 0;
  const GemvOptions options{
      rows,
      columns,
      storage.by_rows != (random.between(0, 7) == 0),
      random.coin(),
      random.coin() ? c128{1, 0} : draw_scalar<T>(random),
      random.coin() ? c128{} : draw_scalar<T>(random),
      random.coin() ? GemvPolicy::automatic : static_cast<GemvPolicy>(random.between(1, 3)),
      storage.shared ? items : 0};
  const GemvProblem<T> problem(random, items, options, storage);
  for (const Machine& machine : machines()) {
    INFO(items, " of ", rows, "x", columns, storage.shared ? " shared, " : ", ",
         Gemv<T>(options, machine).describe());
    const Matrices<T> out = problem.solve(machine, 0, items);
    CHECK(out.written_exactly());
    for (const Index item : {Index{0}, random.between(0, items - 1), items - 1})
      CHECK(problem.is_right(out, item));
    CHECK(same_bits(problem.solve(machine, items - 1, 1).item(0).values, out.item(items - 1).values));
  }
}

template <class T>
void check_random_shapes(std::uint64_t seed, int trials) {
  Random random(seed);
  for (int trial = 0; trial < trials; ++trial) {
    const Index rows = random.log_between(1, 400);
    const Index columns = random.log_between(1, 700);
    check_gemv<T>(random, random.between(1, std::clamp<Index>(40000 / (rows * columns), 3, 1000)), rows,
                  columns);
  }
}

}  // namespace

TEST_CASE_TEMPLATE("gemv is right under every policy, and an item has the same bits alone", T, f32, f64, c64,
                   c128) {
  check_random_shapes<T>(sizeof(T) + is_complex<T>, 30);
}

TEST_CASE_TEMPLATE("gemv is right on long, thin and empty shapes", T, f32, f64, c64, c128) {
  Random random(11);
  for (int trial = 0; trial < 3; ++trial) {
    check_gemv<T>(random, 2, 3, 70001);
    check_gemv<T>(random, 2, 9001, 2);
    check_gemv<T>(random, 5, 7, 0);
  }
}

TEST_CASE_TEMPLATE("many vectors that share a matrix are a matrix product, with the same bits alone", T, f32,
                   c128) {
  Random random(12);
  constexpr Index items = 150;
  for (const auto& [rows, columns] : {std::pair{3, 9}, {40, 70}}) {
    auto storage = Matrices<T>::Storage::draw(random);
    storage.shared = true;
    const GemvProblem<T> problem(
        random, items, {.rows = rows, .columns = columns, .conjugate = true, .shared_by = items}, storage);
    for (const Machine& machine : machines()) {
      CHECK(Gemv<T>(problem.options, machine).describe().starts_with("a matrix product"));
      const Matrices<T> out = problem.solve(machine, 0, items);
      CHECK(out.written_exactly());
      for (const Index item : {0, 77, 149}) {
        CHECK(problem.is_right(out, item));
        CHECK(same_bits(problem.solve(machine, item, 1).item(0).values, out.item(item).values));
      }
    }
  }
}

TEST_SUITE("sweep") {
  TEST_CASE_TEMPLATE("gemv is right on many more shapes", T, f32, f64, c64, c128) {
    check_random_shapes<T>(100 + sizeof(T) + is_complex<T>, 120);
    Random random(12);
    check_gemv<T>(random, 70001, 3, 2);
  }
}

TEST_CASE("gemv keeps every digit of single precision") {
  const auto identity = on_device(std::vector<f32>{1, 0, 0, 1});
  const auto x = on_device(std::vector<f32>{1024.5, 3});
  const auto out = on_device(poison<f32>(2));
  Gemv<f32>({.rows = 2, .columns = 2})(ExecutionSpace(), dense<const f32>(identity.data(), {2, 2}),
                                       dense<const f32>(x.data(), {2}), {}, dense(out.data(), {2}));
  CHECK(on_host(out) == std::vector<f32>{1024.5, 3});
}

}  // namespace crunch::test
