#include <doctest/doctest.h>

#include "crunch/team/launch.hpp"
#include "team/samples.hpp"

namespace crunch::test {
namespace {

/// Each lane adds its right-hand neighbour's number to its own, which it has kept in private.
struct AddNeighbour {
  static constexpr int max_lanes = 96;
  static constexpr int registers = 64;

  Slot<char> odd;
  Slot<c128> shared;
  int* out;

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    Private<int, max_lanes> own;
    lanes.phase([&](const Worker& lane) {
      own[lane] = 1000 * lanes.team().rank + lane.rank;
      scratch[shared][lane.rank] = {static_cast<double>(own[lane]), 0};
      if (lane.rank < 3) scratch[odd][lane.rank] = 1;
    });
    lanes.phase([&](const Worker& lane) {
      const int neighbour = static_cast<int>(scratch[shared][(lane.rank + 1) % lane.count].re);
      out[lanes.team().rank * lane.count + lane.rank] = own[lane] + neighbour;
    });
  }
};

struct InOwnPolicy {
  AddNeighbour kernel;
  int lanes;

  KOKKOS_FUNCTION void operator()(const Team& team) const { kernel(Lanes(team, lanes), Scratch(team)); }
};

struct RecordOrder {
  static constexpr int max_lanes = 4;
  static constexpr int registers = 64;

  int* last;

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch /*scratch*/) const {
    lanes.each([&](const Worker& lane) { *last = lane.rank; });
  }
};

}  // namespace

TEST_CASE("a scratch layout keeps its arrays apart and aligned") {
  ScratchLayout layout;
  CHECK(layout.add<char>(3).offset == 0);
  CHECK(layout.add<c128>(4).offset == Scratch::alignment);
  CHECK(layout.bytes() == Scratch::alignment + 64);
}

TEST_CASE("lanes keep private values across phases, and see each other's scratch") {
  constexpr int teams = 5;
  constexpr int count = 77;
  for (const Machine& machine : machines()) {
    ScratchLayout layout;
    const auto out = on_device(std::vector<int>(std::size_t{teams} * count));
    const AddNeighbour kernel{layout.add<char>(3), layout.add<c128>(count), out.data()};
    launch_teams("test::neighbours", ExecutionSpace(), {teams, count, layout.bytes(), machine.lane_order},
                 kernel);
    const std::vector<int> sums = on_host(out);
    for (int i = 0; i < teams * count; ++i)
      REQUIRE(sums[i] == 2000 * (i / count) + i % count + (i + 1) % count);
  }
}

TEST_CASE("a caller's own TeamPolicy runs a team routine") {
  constexpr int count = 77;
  ScratchLayout layout;
  const auto out = on_device(std::vector<int>(std::size_t{2} * count));
  const InOwnPolicy functor{{layout.add<char>(3), layout.add<c128>(count), out.data()}, count};
  const int threads = on_gpu ? count : std::min(2, ExecutionSpace().concurrency());
  Kokkos::TeamPolicy<ExecutionSpace> policy(2, threads);
  policy.set_scratch_size(Scratch::level, Kokkos::PerTeam(layout.bytes() + Scratch::slack));
  Kokkos::parallel_for("test::own_policy", policy, functor);
  const std::vector<int> sums = on_host(out);
  for (int i = 0; i < 2 * count; ++i) REQUIRE(sums[i] == 2000 * (i / count) + i % count + (i + 1) % count);
}

TEST_CASE("a small team may take all the scratch") {
  const auto out = on_device(std::vector{-1});
  launch_teams("test::neighbours", ExecutionSpace(), {1, 1, static_cast<int>(this_machine().scratch_bytes)},
               AddNeighbour{{0}, {Scratch::alignment}, out.data()});
  CHECK(on_host(out)[0] == 0);
}

TEST_CASE("the host plays lanes in the order asked for" * doctest::skip(on_gpu)) {
  for (const LaneOrder order : {LaneOrder::forward, LaneOrder::reverse}) {
    const auto last = on_device(std::vector{-1});
    launch_teams("test::order", ExecutionSpace(), {1, 4, 0, order}, RecordOrder{last.data()});
    CHECK(on_host(last)[0] == (order == LaneOrder::forward ? 3 : 0));
  }
}

}  // namespace crunch::test
