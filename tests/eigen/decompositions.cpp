#include <doctest/doctest.h>

#include "blas/reference.hpp"
#include "crunch/eigen/eigh.hpp"
#include "crunch/eigen/lstsq.hpp"
#include "crunch/team/detail/elementwise.hpp"
#include "crunch/team/detail/instructions/inverse_root.hpp"
#include "crunch/team/detail/instructions/tensor_cores.hpp"
#include "team/cards.hpp"

namespace crunch::test {
namespace {

template <class T>
constexpr double epsilon = std::numeric_limits<Real<T>>::epsilon();

/// The first item is not finite, and the second zero. The third has two equal columns, the fourth is graded,
/// and the next two lie near the ends of the range.
constexpr Index kinds = 7;

template <class T>
int exponent_of(Index item) {
  const int most = std::numeric_limits<Real<T>>::max_exponent - 16;
  return item % kinds == 4 ? most : item % kinds == 5 ? -most : 0;
}

HostMatrix scaled(HostMatrix a, int exponent) {
  for (c128& value : a.values) value = value * std::ldexp(1.0, exponent);
  return a;
}

template <class T>
Matrices<T> awkward_batch(Random& random, const Shape& shape) {
  Matrices<T> batch(shape, Matrices<T>::Storage::draw(random), &random);
  const Index rows = shape[1];
  for (Index item = 0; item < shape[0]; ++item) {
    HostMatrix a = batch.item(item);
    for (Index e = 0; e < std::ssize(a.values); ++e) {
      if (item % kinds == 1) a.values[e] = {};
      if (item % kinds == 2 && e / rows == 1) a.values[e] = a.values[e % rows];
      if (item % kinds == 3)
        a.values[e] = a.values[e] * std::ldexp(1.0, static_cast<int>(-e / rows - e % rows));
    }
    if (item % kinds == 0) a.values[rows - 1].re = random.coin() ? NAN : INFINITY;
    batch.set(item, scaled(a, exponent_of<T>(item)));
  }
  return batch;
}

HostMatrix hermitian(HostMatrix a) {
  for (Index j = 0; j < a.columns; ++j) {
    for (Index i = 0; i <= j; ++i) a.values[i + j * a.rows] = i == j ? c128{a(i, i).re, 0} : conj(a(j, i));
  }
  return a;
}

HostMatrix times_diagonal(HostMatrix a, const HostMatrix& diagonal) {
  for (Index e = 0; e < std::ssize(a.values); ++e) a.values[e] = a.values[e] * diagonal.values[e / a.rows].re;
  return a;
}

double skew(const HostMatrix& q) {
  HostMatrix gram = product("C", q, q);
  for (Index i = 0; i < gram.rows; ++i) gram.values[i * (gram.rows + 1)].re -= 1;
  return gram.norm();
}

bool is_nan(const HostMatrix& a) {
  return std::ranges::all_of(a.values, [](c128 value) { return std::isnan(value.re); });
}

bool has_ruled_phases(const HostMatrix& q) {
  for (auto column = q.values.begin(); column != q.values.end(); column += q.rows) {
    const auto squared = [](c128 value) { return norm(value); };
    const double most = norm(*std::ranges::max_element(column, column + q.rows, {}, squared));
    const c128 pivot =
        *std::find_if(column, column + q.rows, [&](c128 value) { return norm(value) >= 0.99 * 0.99 * most; });
    if (pivot.re <= 0 || pivot.im != 0) return false;
  }
  return true;
}

template <class T>
Strided<T> as_vectors(const Strided<T>& columns) {
  return {columns.data, batch_shape(columns.shape, 1), batch_shape(columns.strides, 1)};
}

template <class T>
struct Spectra {
  Matrices<Real<T>> values;
  Matrices<T> left;
  Matrices<T> right;
  Buffer<Outcome> outcomes;

  Spectra(Random& random, Index items, Index rows, Index columns)
      : values({items, std::min(rows, columns), 1}, {.gap = 1}, nullptr),
        left({items, rows, std::min(rows, columns)}, Matrices<T>::Storage::draw(random), nullptr),
        right({items, std::min(rows, columns), columns}, Matrices<T>::Storage::draw(random), nullptr),
        outcomes(on_device(std::vector(items, Outcome::doubtful))) {}

  /// Returns the plan's description.
  std::string compute(bool is_hermitian, const Machine& machine, const Matrices<T>& a, Index first,
                      Index count) {
    const auto in = a.items(first, count).as_const();
    const auto found = dense(outcomes.data() + first, {count});
    const auto run = [&](auto launcher, const auto&... results) {
      launcher.reserve(default_space(), count);
      launcher(default_space(), in, results..., found);
      values.download(), left.download(), right.download();
      return launcher.describe();
    };
    const auto own_values = as_vectors(values.items(first, count));
    if (is_hermitian) return run(Eigh<T>({in.shape[1]}, machine), own_values, left.items(first, count));
    return run(Svd<T>({in.shape[1], in.shape[2]}, machine),
               SvdFactors<T>{own_values, left.items(first, count), right.items(first, count)});
  }
};

void check_item(bool is_hermitian, const HostMatrix& a, const HostMatrix& values, const HostMatrix& left,
                const HostMatrix& right, double unit) {
  const double size = std::sqrt(static_cast<double>(values.rows));
  // The sums of a very tall matrix round more.
  unit *= std::max(1.0, std::sqrt(static_cast<double>(a.rows)) / 16);
  CHECK(std::ranges::is_sorted(values.values, {},
                               [&](c128 value) { return is_hermitian ? value.re : -value.re; }));
  CHECK(has_ruled_phases(left));
  CHECK(std::max(skew(left), skew(adjoint(right))) <= 4 * unit * size * (size + 1));
  CHECK(distance(product("N", times_diagonal(left, values), right), a) <= 4 * unit * (size + 2) * a.norm());
}

/// `method` is a word in the description of a GPU's plan.
template <class T>
void check_decomposition(Random& random, bool is_hermitian, const Shape& shape, const char* method = "",
                         const std::vector<Machine>& all = machines()) {
  INFO("Hermitian: ", is_hermitian, ", the shape ", to_string(shape));
  const Matrices<T> a = awkward_batch<T>(random, shape);
  for (const Machine& machine : all) {
    Spectra<T> found(random, shape[0], shape[1], shape[2]);
    const std::string plan = found.compute(is_hermitian, machine, a, 0, shape[0]);
    if (!machine.is_cpu) CHECK(plan.find(method) != std::string::npos);
    const std::vector<Outcome> outcomes = on_host(found.outcomes);
    for (Index item = 0; item < shape[0]; ++item) {
      INFO("item ", item, ", ", plan);
      const HostMatrix left = found.left.item(item);
      const HostMatrix right = is_hermitian ? adjoint(left) : found.right.item(item);
      const HostMatrix values = scaled(found.values.item(item), -exponent_of<T>(item));
      const HostMatrix own = scaled(a.item(item), -exponent_of<T>(item));
      CHECK(outcomes[item] == (item % kinds == 0 ? Outcome::failed : Outcome::done));
      if (item % kinds == 0) CHECK((is_nan(values) && is_nan(left) && is_nan(right)));
      if (item % kinds != 0)
        check_item(is_hermitian, is_hermitian ? hermitian(own) : own, values, left, right, epsilon<T>);
    }
    // Its neighbours iterate for longer or shorter, and that must not show.
    const Index alone = random.between(1, shape[0] - 1);
    const HostMatrix in_batch = found.left.item(alone);
    found.compute(is_hermitian, machine, a, alone, 1);
    CHECK(same_bits(found.left.item(alone).values, in_batch.values));
  }
}

template <class T>
void check_least_squares(Random& random, const Shape& shape, Index columns, const char* method) {
  INFO("the shape ", to_string(shape), " for ", columns);
  const Index items = shape[0];
  const Index full = std::min(shape[1], shape[2]);
  const Matrices<T> a = awkward_batch<T>(random, shape);
  Matrices<T> b({items, shape[1], columns}, Matrices<T>::Storage::draw(random), &random);
  HostMatrix masked = b.item(kinds - 1);
  masked.values.back().re = NAN;
  b.set(kinds - 1, masked);
  for (const Machine& machine : machines()) {
    Matrices<T> x({items, shape[2], columns}, Matrices<T>::Storage::draw(random), nullptr);
    const auto ranks = on_device(poison<double>(items));
    const auto outcomes = on_device(std::vector(items, Outcome::doubtful));
    const double rcond = usual_rcond(shape[1], shape[2]);
    Lstsq<T> lstsq({shape[1], shape[2], columns, {}}, machine);
    lstsq.reserve(default_space(), items, items);
    lstsq(default_space(), a.view().as_const(), b.view().as_const(),
          {x.view(), dense(ranks.data(), {items}), dense(outcomes.data(), {items})});
    x.download();
    CHECK(lstsq.describe().starts_with(method));
    const std::vector<double> rank = on_host(ranks);
    CHECK((rank[0] == -1 && rank[1] == 0 && rank[kinds - 1] == full));
    CHECK(rank[2] == std::min(shape[1], std::max<Index>(shape[2] - 1, 1)));
    CHECK((on_host(outcomes)[0] == Outcome::failed && on_host(outcomes)[kinds - 1] == Outcome::done));
    CHECK((is_nan(x.item(0)) && x.item(1).norm() == 0));
    // The solution of least norm gives equal columns equal weights.
    if (shape[2] > 1)
      CHECK(std::sqrt(norm(x.item(2)(0, 0) - x.item(2)(1, 0))) <= 1e3 * epsilon<T> * x.item(2).norm());
    for (Index item = 2; item < items; ++item) {
      if (item % kinds == 0) continue;
      INFO("item ", item, ", ", lstsq.describe());
      const HostMatrix own = scaled(a.item(item), -exponent_of<T>(item));
      HostMatrix solution = scaled(x.item(item), exponent_of<T>(item));
      HostMatrix sides = b.item(item);
      if (item == kinds - 1) {
        CHECK(std::isnan(solution(0, columns - 1).re));
        for (HostMatrix* matrix : {&solution, &sides})
          matrix->values.resize(matrix->rows * --matrix->columns);
      }
      const double slope = distance(product("C", own, product("N", own, solution)), product("C", own, sides));
      const double allowed = item % kinds == 3 ? rcond + 8 * epsilon<T> : 8 * epsilon<T>;
      CHECK(slope <= allowed * own.norm() * (own.norm() * solution.norm() + sides.norm()));
    }
  }
}

template <class R>
struct TakeInverseRoot {
  R* values;

  CRUNCH_INLINE void operator()(const Offsets<1>& at) const { values[at[0]] = inverse_root(values[at[0]]); }
};

}  // namespace

TEST_CASE_TEMPLATE("eigh holds for awkward matrices, with crews of any size", T, f32, f64, c64, c128) {
  Random random(1);
  for (const Index n : {1, 2, 3, 9, 20, 37})
    check_decomposition<T>(random, true, {n < 20 ? 19 : kinds, n, n}, "in scratch");
}

TEST_CASE("a large crew applies one sweep while it runs the next") {
  Random random(8);
  const std::vector<Machine> all{t4.with_large_scratch(), {.scratch_bytes = 4000}};
  check_decomposition<c64>(random, true, {kinds, 66, 66}, "overlapped", all);
}

TEST_CASE_TEMPLATE("divide and conquer holds for awkward matrices, in scratch and in memory", T, f32, f64,
                   c64, c128) {
  Random random(12);
  const char* const method = has_fast_tensor_cores(machines().back()) ? "divide and conquer" : "";
  for (const Index n : {64, 75}) check_decomposition<T>(random, true, {kinds, n, n}, method);
  check_decomposition<T>(random, true, {kinds, 131, 131}, method, {machines().back()});
}

TEST_CASE("the vectors of Wilkinson's matrix keep their length through its many equal rotations") {
  constexpr Index n = 200;
  Random random(11);
  Matrices<f32> a({1, n, n}, {}, &random);
  HostMatrix wilkinson = a.item(0);
  for (Index j = 0; j < n; ++j) {
    for (Index i = 0; i < n; ++i)
      wilkinson.values[i + j * n] =
          scalar_cast<c128>(i == j ? std::abs(i - n / 2) : Index{std::abs(i - j) == 1});
  }
  a.set(0, wilkinson);
  for (const bool is_hermitian : {true, false}) {
    Spectra<f32> found(random, 1, n, n);
    for (const Machine& machine : {t4, Machine{}}) {
      found.compute(is_hermitian, machine, a, 0, 1);
      CHECK(skew(found.left.item(0)) < 1.2 * n * epsilon<f32>);
    }
  }
}

TEST_CASE_TEMPLATE("svd holds for awkward matrices, tall or wide", T, f32, f64, c64, c128) {
  Random random(2);
  for (const Shape& shape :
       {Shape{19, 1, 1}, {19, 3, 3}, {19, 2, 7}, {9, 13, 13}, {kinds, 150, 5}, {kinds, 21, 60}})
    check_decomposition<T>(random, false, shape, on_gpu && shape[1] + shape[2] > 80 ? "" : "in scratch");
}

TEST_CASE_TEMPLATE("tensor cores decompose a tall or wide matrix of any rank", T, f32, f64, c64, c128) {
  Random random(10);
  Machine machine = on_gpu ? this_machine() : h100;
  const char* const method = has_fast_tensor_cores(machine) ? "Jacobi" : "";
  for (const Shape& shape : {Shape{kinds, 300, 2}, {kinds, 9, 70}, {kinds, 45, 19}, {kinds, 64, 32}}) {
    machine.lane_order = shape[1] % 2 == 0 ? LaneOrder::forward : LaneOrder::reverse;
    check_decomposition<T>(random, false, shape, method, {machine});
  }

  // Its rounding errors have rank one too, and so have theirs.
  const HostMatrix ones{60, 7, std::vector(420, c128{1, 0})};
  Matrices<T> a({1, 60, 7}, {}, &random);
  a.set(0, ones);
  Spectra<T> found(random, 1, 60, 7);
  found.compute(false, machine, a, 0, 1);
  check_item(false, ones, found.values.item(0), found.left.item(0), found.right.item(0), epsilon<T>);
}

TEST_CASE_TEMPLATE("matrices beyond scratch are decomposed in memory", T, f32, c128) {
  Random random(3);
  const std::vector<Machine> small{{.scratch_bytes = 4000}};
  check_decomposition<T>(random, true, {kinds, 34, 34}, "in memory", small);
  check_decomposition<T>(random, false, {kinds, 90, 12}, "in memory", small);
}

TEST_CASE_TEMPLATE("lstsq finds the rank and the solution of least norm", T, f32, f64, c64, c128) {
  Random random(4);
  check_least_squares<T>(random, {19, 4, 1}, 2, "by QR");
  check_least_squares<T>(random, {19, 5, 5}, 1, "by QR");
  check_least_squares<T>(random, {kinds, 300, 11}, 3, "by QR");
}

TEST_CASE_TEMPLATE("lstsq takes a wide A, and many columns, by the SVD", T, f32, f64, c64, c128) {
  Random random(7);
  check_least_squares<T>(random, {kinds, 6, 14}, 2, "by the SVD");
  check_least_squares<T>(random, {kinds, 40, 4}, 17, "by the SVD");
}

TEST_CASE_TEMPLATE("an inverse root is good to two units in the last place", R, f32, f64) {
  Random random(9);
  std::vector<R> squares(1000);
  for (R& square : squares) square = static_cast<R>(std::pow(1e30, 2 * random.unit() - 1));
  const Buffer<R> roots = on_device(squares);
  launch_elementwise("test::inverse_root", default_space(), BatchAxes<1>({1000}, {Shape{1}}),
                     TakeInverseRoot<R>{roots.data()});
  const std::vector<R> found = on_host(roots);
  long double worst = 0;
  for (std::size_t i = 0; i < found.size(); ++i)
    worst = std::max(worst, std::abs(found[i] * sqrtl(squares[i]) - 1));
  CHECK(worst <= 2 * epsilon<R>);
}

TEST_SUITE("sweep") {
  TEST_CASE_TEMPLATE("decompositions hold at random sizes", T, f32, f64, c64, c128) {
    Random random(5);
    const std::vector<Machine> last{machines().back()};
    for (int draw = 0; draw < (on_gpu ? 12 : 3); ++draw) {
      const Index n = random.log_between(2, on_gpu ? 200 : 50);
      check_decomposition<T>(random, true, {kinds, n, n}, "", last);
      check_decomposition<T>(random, false, {kinds, random.log_between(2, on_gpu ? 1500 : 200), n}, "", last);
    }
  }

  TEST_CASE("a very tall matrix is factored by QR first") {
    Random random(6);
    check_decomposition<c128>(random, false, {kinds, 70000, 2}, "reflectors", {machines().back()});
  }
}

}  // namespace crunch::test
