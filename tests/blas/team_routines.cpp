// The team routines as a caller with its own kernel uses them: with operands that are stored nowhere.

#include <doctest/doctest.h>

#include "crunch/blas/team_gemv.hpp"
#include "crunch/blas/team_gram.hpp"
#include "crunch/team/launch.hpp"
#include "team/samples.hpp"

namespace crunch::test {
namespace {

/// Small whole numbers, so that every sum is exact.
template <int Rank>
struct Formula {
  Point<Rank> origin{};

  [[nodiscard]] CRUNCH_INLINE double get(const Point<Rank>& at) const {
    int mixed = 0;
    for (int axis = 0; axis < Rank; ++axis) mixed = 5 * mixed + origin[axis] + at[axis];
    return mixed % 7 - 3;
  }
  [[nodiscard]] CRUNCH_INLINE Formula from(const Point<Rank>& corner) const { return {corner}; }
};

struct OwnGemv {
  static constexpr int max_lanes = gemv_max_lanes;
  static constexpr int registers = 128;

  GemvPlan plan;
  double* out;

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    const auto store = [&](int item, int row, double sum) { out[item * plan.team.rows + row] = sum; };
    team_gemv(lanes, plan, plan.team, Formula<3>{}, Formula<2>{}, store, scratch);
  }
};

template <class Micro>
struct OwnGram {
  static constexpr int max_lanes = max_team_lanes;
  static constexpr int registers = 128;

  GramPlan plan;
  GramPart part;
  double* out;

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    const auto store = [&](int i, int j, double sum) { out[i * part.columns + j] += sum; };
    team_gram<Micro>(lanes, plan, part, Formula<2>{}, store, scratch);
  }
};

}  // namespace

TEST_CASE("team_gemv takes any accessor") {
  for (const GemvPolicy policy : {GemvPolicy::generic, GemvPolicy::tile16, GemvPolicy::tile32}) {
    const GemvPlan plan =
        plan_gemv({.rows = 9, .columns = 45, .element_bytes = 8, .policy = policy}, Machine{});
    std::vector<double> expected(Index{plan.team.items} * plan.team.rows);
    const auto out = on_device(expected);
    launch_teams("test::gemv", ExecutionSpace(), {1, plan.lanes, plan.scratch_bytes},
                 OwnGemv{plan, out.data()});
    for (int i = 0; i < std::ssize(expected); ++i) {
      for (int j = 0; j < 45; ++j)
        expected[i] += Formula<3>{}.get({i / 9, i % 9, j}) * Formula<2>{}.get({i / 9, j});
    }
    CHECK(on_host(out) == expected);
  }
}

TEST_CASE("team_gram takes any accessor, and its portable and matrix micro-kernels store each sum once") {
  for (const int n : {5, 50}) {
    const GramPlan plan = plan_gram({.rows = 101, .columns = n, .real_bytes = 8}, Machine{});
    CHECK(plan.micro == (n == 5 ? MicroKernel::wide : MicroKernel::matrix));
    std::vector<double> expected(Index{n} * n);
    const auto out = on_device(expected);
    with_micro_kernel<double>(plan, [&]<class Micro>(Micro) {
      launch_teams("test::gram", ExecutionSpace(), {1, plan.lanes, plan.scratch_bytes},
                   OwnGram<Micro>{plan, {101, n}, out.data()});
    });
    for (int e = 0; e < n * n; ++e) {
      for (int k = 0; k < 101 && e % n <= e / n; ++k)
        expected[e] += Formula<2>{}.get({k, e / n}) * Formula<2>{}.get({k, e % n});
    }
    CHECK(on_host(out) == expected);
  }
}

}  // namespace crunch::test
