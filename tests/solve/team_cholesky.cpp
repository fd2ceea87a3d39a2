#include "crunch/solve/team_cholesky.hpp"

#include "crunch/core/constant.hpp"
#include "crunch/solve/team_blocked_cholesky.hpp"
#include "solve/samples.hpp"

namespace crunch::test {
namespace {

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

}  // namespace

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

}  // namespace crunch::test
