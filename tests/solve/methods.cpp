// Cholesky factors and solutions, by each method that a size or a machine selects.

#include "crunch/solve/cholesky.hpp"
#include "crunch/team/detail/instructions/tensor_cores.hpp"
#include "solve/samples.hpp"

namespace crunch::test {
namespace {

template <class T>
void check_cholesky(Random& random, Index items, Index n, const std::vector<Machine>& all = machines()) {
  INFO("cholesky of order ", n);
  const Matrices<T> a = square_batch<T>(random, items, n, Assume::positive);
  // Tensor cores round otherwise than all the other methods.
  std::array<std::vector<c128>, 2> first_factors;
  for (const Machine& machine : all) {
    Matrices<T> l({items, n, n}, Storage<T>::draw(random), nullptr);
    const Outcomes outcomes(items);
    Cholesky<T> cholesky({.n = n}, machine);
    cholesky.reserve(default_space(), items);
    cholesky(default_space(), a.view().as_const(), l.view(), outcomes.view());
    l.download();
    auto& first_factor = first_factors[cholesky.describe().ends_with("tensor cores in double") ? 1 : 0];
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

TEST_CASE("the largest matrices for scratch are factored there, and the next larger ones in panels") {
  Random random(5);
  for (const Machine& machine : on_gpu ? machines() : std::vector<Machine>{t4, h100}) {
    check_both_sides(
        edge_of_scratch([&](Index n) { return Cholesky<c128>({.n = n}, machine).describe(); }),
        has_fast_tensor_cores(machine) ? "crunch::cholesky::tensor_cores" : "crunch::cholesky::in_panels",
        [&](Index n) { check_cholesky<c128>(random, 2, n, {machine}); });
  }
  for (const Machine& machine : gpus()) {
    for (const Assume assume : {Assume::general, Assume::positive}) {
      check_both_sides(
          edge_of_scratch([&](Index n) { return Solve<c128>({n, 1, assume}, machine).describe(); }),
          "crunch::solve::factor_in_panels",
          [&](Index n) { check_solve<c128>(random, 2, {n, 1, assume}, {machine}); });
    }
  }
}

TEST_CASE_TEMPLATE("tensor cores take Cholesky factors with a whole or a ragged last panel", T, f32, f64, c64,
                   c128) {
  Random random(12);
  Machine reversed = h100;
  reversed.lane_order = LaneOrder::reverse;
  const auto cards = on_gpu ? machines() : std::vector<Machine>{h100, reversed};
  for (const Index n : {128, 145}) {
    CHECK(launches_kernel("crunch::cholesky::tensor_cores", [&] {
            check_cholesky<T>(random, 2, n, cards);
          }) == has_fast_tensor_cores(cards[0]));
  }
}

TEST_CASE_TEMPLATE("a matrix has the same bits in scratch, in panels and in memory alone", T, f32, f64, c64,
                   c128) {
  Random random(9);
  constexpr Index n = sizeof(T) == 16 ? 63 : 83;
  const auto with_rows = [&](Index rows) {
    const Index bytes = 2048 + rows * n * Index{sizeof(T)};
    return Machine{.scratch_bytes = std::min(bytes, Machine{}.scratch_bytes),
                   .large_scratch_bytes = bytes,
                   .multiprocessor_scratch_bytes = bytes};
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
  }
}

}  // namespace crunch::test
