#include <doctest/doctest.h>

#include "blas/reference.hpp"
#include "crunch/core/constant.hpp"
#include "crunch/solve/cholesky.hpp"
#include "crunch/solve/qr.hpp"
#include "crunch/solve/solve.hpp"
#include "crunch/solve/team_blocked_cholesky.hpp"
#include "crunch/solve/team_cholesky.hpp"
#include "team/cards.hpp"
#include "team/kokkos.hpp"

namespace crunch::test {
namespace {

template <class T>
using Storage = typename Matrices<T>::Storage;

template <class T>
constexpr double rounding_unit = std::numeric_limits<Real<T>>::epsilon() / 2;

HostMatrix identity(Index n, double diagonal = 1) {
  HostMatrix matrix{n, n, std::vector<c128>(n * n)};
  for (Index i = 0; i < n; ++i) matrix.values[i * (n + 1)].re = diagonal;
  return matrix;
}

bool all_nan(const HostMatrix& matrix) {
  return std::all_of(matrix.values.begin(), matrix.values.end(),
                     [](c128 value) { return std::isnan(value.re); });
}

/// Whether the diagonal is real and positive, with zeros above it.
bool is_lower(const HostMatrix& l) {
  bool lower = true;
  for (Index j = 0; j < l.columns; ++j) {
    lower = lower && l(j, j).re > 0 && l(j, j).im == 0;
    for (Index i = 0; i < j; ++i) lower = lower && l(i, j) == c128{};
  }
  return lower;
}

class Outcomes {
 public:
  explicit Outcomes(Index items) : device_(on_device(std::vector<Outcome>(items, Outcome::doubtful))) {}

  [[nodiscard]] Strided<Outcome> view() const {
    return dense(device_.data(), {static_cast<Index>(device_.size())});
  }
  [[nodiscard]] Outcome operator[](Index item) const { return on_host(device_)[item]; }

 private:
  Buffer<Outcome> device_;
};

/// Random matrices, of which item 1 can't be factored: its last row repeats its first, or is not positive.
template <class T>
Matrices<T> square_batch(Random& random, Index items, Index n, Assume assume) {
  Matrices<T> batch({items, n, n}, Storage<T>::draw(random), &random);
  for (Index item = 0; item < items; ++item) {
    HostMatrix a = batch.item(item);
    if (assume == Assume::positive) {
      a = product("C", a, a);
      for (Index i = 0; i < n; ++i)
        a.values[i * (n + 1)] = {item == 1 && i == n - 1 ? -1 : a(i, i).re + 1, 0};
    } else {
      if (n > 1) a.values[0] = {};
      for (Index j = 0; item == 1 && j < n; ++j) a.values[n - 1 + j * n] = n > 1 ? a(0, j) : c128{};
    }
    batch.set(item, a);
  }
  return batch;
}

template <class T>
void check_cholesky(Random& random, Index items, Index n, const std::vector<Machine>& all = machines()) {
  INFO("cholesky of order ", n);
  const Matrices<T> a = square_batch<T>(random, items, n, Assume::positive);
  std::vector<c128> first_factor;
  for (const Machine& machine : all) {
    Matrices<T> l({items, n, n}, Storage<T>::draw(random), nullptr);
    const Outcomes outcomes(items);
    Cholesky<T> cholesky({.n = n}, machine);
    cholesky.reserve(default_space(), items);
    cholesky(default_space(), a.view().as_const(), l.view(), outcomes.view());
    l.download();
    if (first_factor.empty()) first_factor = l.item(0).values;
    CHECK(same_bits(l.item(0).values, first_factor));
    for (Index item = 0; item < items; ++item) {
      const HostMatrix own = l.item(item);
      CHECK(outcomes[item] == (item == 1 ? Outcome::failed : Outcome::done));
      CHECK((item == 1 ? all_nan(own) : is_lower(own)));
      if (item != 1)
        CHECK(distance(product("N", own, adjoint(own)), a.item(item)) <=
              tolerance<T> * 2 * a.item(item).norm());
    }
  }
}

template <class T>
Matrices<T> solved(const SolveOptions& options, const Machine& machine, const Strided<T>& a,
                   const Matrices<T>& b, const Outcomes& outcomes) {
  Matrices<T> x(b.view().shape, {.gap = 1}, nullptr);
  Solve<T> solve(options, machine);
  solve.reserve(default_space(), a.shape[0], a.strides[0] == 0 ? 1 : a.shape[0]);
  solve(default_space(), a.as_const(), b.view().as_const(), x.view(), outcomes.view());
  x.download();
  return x;
}

template <class T>
void check_solve(Random& random, Index items, const SolveOptions& options,
                 const std::vector<Machine>& all = machines()) {
  INFO("solve of order ", options.n, " for ", options.columns,
       ", positive: ", options.assume == Assume::positive);
  const Matrices<T> a = square_batch<T>(random, items, options.n, options.assume);
  const Matrices<T> b({items, options.n, options.columns}, Storage<T>::draw(random), &random);
  std::vector<c128> first_solution;
  for (const Machine& machine : all) {
    const Outcomes outcomes(items);
    const Matrices<T> x = solved(options, machine, a.view(), b, outcomes);
    if (first_solution.empty()) first_solution = x.item(0).values;
    CHECK(same_bits(x.item(0).values, first_solution));
    for (Index item = 0; item < items; ++item) {
      const HostMatrix own = x.item(item);
      CHECK((outcomes[item] == Outcome::failed) == (item == 1));
      CHECK(all_nan(own) == (item == 1));
      const double bound = 2 * tolerance<T> * a.item(item).norm() * own.norm();
      if (item != 1) CHECK(distance(product("N", a.item(item), own), b.item(item)) <= bound);
    }

    Strided<T> shared = a.view();
    shared.strides[0] = 0;
    CHECK(same_bits(solved(options, machine, shared, b, outcomes).item(0).values, x.item(0).values));
    CHECK(outcomes[items - 1] == outcomes[0]);
  }
}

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

/// Mixes columns whose lengths span `condition`, so that scaling them doesn't help.
HostMatrix conditioned(HostMatrix a, double condition) {
  const Index n = a.columns;
  for (Index e = 0; e < std::ssize(a.values); ++e) {
    const Index column = e / a.rows;
    a.values[e] = a.values[e] * std::pow(condition, -static_cast<double>(column) /
                                                        static_cast<double>(std::max<Index>(n - 1, 1)));
  }
  HostMatrix reflection = identity(n);
  for (c128& value : reflection.values) value.re -= 2 / static_cast<double>(n);
  return product("N", a, reflection);
}

/// Item 0 is well conditioned, item 1 has a zero column, and item 2 is at the limit.
template <class T>
void check_qr(Random& random, Index rows, Index n, const std::vector<Machine>& all = machines()) {
  INFO("qr of ", rows, " x ", n);
  Matrices<T> a({3, rows, n}, Storage<T>::draw(random), &random);
  HostMatrix deficient = a.item(1);
  std::fill_n(deficient.values.begin(), rows, c128{});
  a.set(1, deficient);
  a.set(2, conditioned(a.item(2), sizeof(Real<T>) == 4 ? 1e4 : 1e12));
  for (const Machine& machine : all) {
    Matrices<T> q({3, rows, n}, Storage<T>::draw(random), nullptr);
    Matrices<T> r({3, n, n}, Storage<T>::draw(random), nullptr);
    const Outcomes outcomes(3);
    Qr<T> qr({rows, n}, machine);
    qr.reserve(default_space(), 3);
    qr(default_space(), a.view().as_const(), q.view(), r.view(), outcomes.view());
    q.download();
    r.download();
    CHECK((outcomes[1] == Outcome::failed && all_nan(q.item(1)) && all_nan(r.item(1))));
    for (const Index item : {0, 2}) {
      CHECK(outcomes[item] != Outcome::failed);
      CHECK(is_lower(adjoint(r.item(item))));
      CHECK(distance(product("C", q.item(item), q.item(item)), identity(n)) <=
            40 * rounding_unit<T> * identity(n).norm());
      CHECK(distance(product("N", q.item(item), r.item(item)), a.item(item)) <=
            40 * rounding_unit<T> * a.item(item).norm());
    }
  }
}

/// With no panel, it is blocked.
template <class T, int Panel>
struct InPanels {
  static constexpr int max_lanes = 64;
  static constexpr int registers = 128;

  int n;
  Divisor crew;
  Packed<T> matrix;

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch /*scratch*/) const {
    const auto matrix_of = [&](int /*crew*/) { return matrix; };
    if constexpr (Panel == 0) {
      team_blocked_cholesky(CrewLanes(lanes, crew), n, matrix_of);
    } else {
      team_cholesky<Panel>(CrewLanes(lanes, crew), n, matrix_of);
    }
  }
};

/// The GPUs at hand. A CPU plays one with the least scratch, and one with much.
std::vector<Machine> gpus() {
  if (on_gpu) return {this_machine()};
  return {{.lane_order = LaneOrder::reverse}, h100};
}

/// The largest order that `describe(n)` places in scratch.
template <class Describe>
Index edge_of_scratch(const Describe& describe) {
  Index n = 1;
  while (describe(n + 1).find("in scratch") != std::string::npos) ++n;
  REQUIRE(n > 32);
  return n;
}

/// `check(n)` must run the kernel `in_panels` only beyond that order.
template <class Check>
void check_both_sides(Index edge, const std::string& in_panels, const Check& check) {
  CHECK(!launches_kernel(in_panels, [&] { check(edge); }));
  CHECK(launches_kernel(in_panels, [&] { check(edge + 1); }));
}

}  // namespace

TEST_CASE_TEMPLATE("small systems share a team, and a failed one spoils no other", T, f32, c128) {
  Random random(1);
  for (const Index n : {1, 5, 33}) {
    const Index items = n < 8 ? 30 : 3;
    check_cholesky<T>(random, items, n);
    check_solve<T>(random, items, {.n = n, .columns = 2});
    check_solve<T>(random, items, {.n = n, .columns = 3, .assume = Assume::positive});
  }
}

TEST_CASE_TEMPLATE("a matrix with a row for each lane of a warp is factored in registers", T, f32, f64, c64,
                   c128) {
  Random random(10);
  for (const Index n : {2, 3, 7, 10, 15, 17, 24, 32}) {
    const Index columns = n % 2 == 0 ? 4 : 1;
    const bool positive_too = sizeof(T) < 16 && n != 17;
    const auto solves = [&](Assume assume) {
      return launches_kernel("crunch::solve::in_registers",
                             [&] { check_solve<T>(random, 13, {n, columns, assume}); });
    };
    CHECK(solves(Assume::general));
    CHECK(solves(Assume::positive) == positive_too);
    CHECK(launches_kernel("crunch::cholesky::in_registers", [&] { check_cholesky<T>(random, 13, n); }) ==
          positive_too);
  }
}

TEST_CASE_TEMPLATE("a CPU factors a pack of matrices at once" * doctest::skip(on_gpu), T, f64, c64) {
  Random random(8);
  CHECK(launches_kernel("crunch::cholesky::packs", [&] { check_cholesky<T>(random, 19, 14); }));
  CHECK(
      launches_kernel("crunch::solve::packs", [&] { check_solve<T>(random, 19, {.n = 14, .columns = 21}); }));
}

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

TEST_CASE("the largest matrices for scratch are factored there, and the next larger ones in panels") {
  Random random(5);
  for (const Machine& machine : gpus()) {
    check_both_sides(edge_of_scratch([&](Index n) { return Cholesky<c128>({.n = n}, machine).describe(); }),
                     "crunch::cholesky::in_panels",
                     [&](Index n) { check_cholesky<c128>(random, 2, n, {machine}); });
    for (const Assume assume : {Assume::general, Assume::positive}) {
      check_both_sides(
          edge_of_scratch([&](Index n) { return Solve<c128>({n, 1, assume}, machine).describe(); }),
          "crunch::solve::factor_in_panels",
          [&](Index n) { check_solve<c128>(random, 2, {n, 1, assume}, {machine}); });
    }
    // One kernel has both paths, and follows the plan.
    const Index edge = edge_of_scratch([&](Index n) { return Qr<c128>({n + 10, n}, machine).describe(); });
    for (const Index n : {edge, edge + 1}) check_qr<c128>(random, n + 10, n, {machine});
  }
}

TEST_CASE_TEMPLATE("a matrix has the same bits in scratch, in panels and in memory alone", T, f32, f64, c64,
                   c128) {
  Random random(9);
  constexpr Index n = sizeof(T) == 16 ? 63 : 83;
  const auto with_rows = [&](Index rows) {
    const Index bytes = 2048 + rows * n * Index{sizeof(T)};
    return Machine{.scratch_bytes = std::min(bytes, Machine{}.scratch_bytes), .large_scratch_bytes = bytes};
  };
  const std::vector<Machine> all{with_rows(n + 3), with_rows(22), with_rows(10)};
  const auto is_in = [&](int machine, const char* place) {
    return Cholesky<T>({.n = n}, all[machine]).describe().find(place) != std::string::npos;
  };
  CHECK((is_in(0, "scratch") && is_in(1, "panels") && is_in(2, "memory") && !is_in(2, "panels")));
  check_cholesky<T>(random, 2, n, all);
  for (const Assume assume : {Assume::general, Assume::positive})
    CHECK(launches_kernel(n > 64 ? "crunch::solve::long_columns" : "crunch::solve::columns",
                          [&] { check_solve<T>(random, 2, {n, 2, assume}, all); }));
}

TEST_CASE_TEMPLATE("a Cholesky factor has the same bits by columns, in panels and blocked", T, f32, c128) {
  Random random(7);
  for (const int n : {3, 8, 21, 46, 47}) {
    const HostMatrix a = square_batch<T>(random, 1, n, Assume::positive).item(0);
    std::vector<T> values;
    for (Index e = 0; e < Index{n} * n; ++e) {
      if (e % n <= e / n) values.push_back(scalar_cast<T>(a(e / n, e % n)));
    }
    const auto factor = [&]<int Panel>(Constant<Panel>, LaneOrder order) {
      const Buffer<T> l = on_device(values);
      launch_teams("test::cholesky", default_space(), {1, 40, 0, order},
                   InPanels<T, Panel>{n, Divisor(40), {l.data()}});
      return on_host(l);
    };
    const std::vector<T> by_columns = factor(Constant<1>{}, LaneOrder::forward);
    CHECK(!same_bits(by_columns, values));
    for (const LaneOrder order : {LaneOrder::forward, LaneOrder::reverse}) {
      CHECK(same_bits(factor(Constant<8>{}, order), by_columns));
      CHECK(same_bits(factor(Constant<0>{}, order), by_columns));
    }
  }
}

TEST_CASE_TEMPLATE("qr is orthonormal at the limit of its condition", T, f32, c128) {
  Random random(3);
  check_qr<T>(random, 1100, 3);
  check_qr<T>(random, 300, 18);
}

TEST_CASE_TEMPLATE("factorisations are right on random shapes" * doctest::test_suite("sweep"), T, f32, f64,
                   c64, c128) {
  Random random(4);
  for (int draw = 0; draw < 16; ++draw) {
    const Index n = draw == 0 ? 260 : random.log_between(1, 100);
    const Index items = 2 + 40 / n;
    const Index columns = random.log_between(1, 100);
    check_cholesky<T>(random, items, n);
    check_solve<T>(random, items, {n, columns, Assume::general});
    check_solve<T>(random, items, {n, columns, Assume::positive});
    check_qr<T>(random, n + random.log_between(4, draw == 0 ? 10 : 1500), n);
  }
}

}  // namespace crunch::test
