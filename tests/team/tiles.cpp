#include "crunch/team/tiles.hpp"

#include <doctest/doctest.h>

#include <vector>

namespace crunch::test {
namespace {

struct Visits {
  std::vector<int> of_index;
  std::vector<int> trips_of_worker;
};

template <Mapping How>
Visits visit(const Tiling<int>& tiles, int workers) {
  Visits visits{std::vector<int>(tiles.end), std::vector<int>(workers)};
  for (int rank = 0; rank < workers; ++rank) {
    for_each_tile<How>(Worker{rank, workers}, tiles, [&](const Tile<int>& tile) {
      ++visits.trips_of_worker[rank];
      CHECK(tile.active == (tile.size() > 0));
      for (int i = tile.begin; i < tile.end; ++i) ++visits.of_index.at(i);
    });
  }
  return visits;
}

template <Mapping How>
void check_cover(int spare_workers) {
  for (int end = 0; end <= 40; ++end) {
    for (int size = 1; size <= 9; ++size) {
      const Tiling<int> tiles{.end = end, .size = size};
      CHECK(visit<How>(tiles, workers_for<How>(tiles, 3) + spare_workers).of_index ==
            std::vector<int>(end, 1));
    }
  }
}

}  // namespace

TEST_CASE("each mapping visits every index once, ragged edges included") {
  check_cover<Mapping::direct>(2);
  check_cover<Mapping::strided>(1);
  check_cover<Mapping::strided_synchronised>(1);
  check_cover<Mapping::sequential>(0);
}

TEST_CASE("the unchecked mapping takes whole tiles and refuses others") {
  const Tiling<int> whole{.end = 12, .size = 4};
  CHECK(workers_for<Mapping::direct_unchecked>(whole) == 3);
  CHECK(visit<Mapping::direct_unchecked>(whole, 3).of_index == std::vector<int>(12, 1));
  CHECK_THROWS_AS((void)workers_for<Mapping::direct_unchecked>(Tiling<int>{.end = 13, .size = 4}),
                  std::invalid_argument);
}

TEST_CASE("synchronised workers make equal trips, and plain strided ones leave early") {
  const Tiling<int> tiles{.end = 17, .size = 4};
  CHECK(visit<Mapping::strided_synchronised>(tiles, 3).trips_of_worker == std::vector{2, 2, 2});
  CHECK(visit<Mapping::strided>(tiles, 3).trips_of_worker == std::vector{2, 2, 1});
  CHECK(visit<Mapping::direct>(tiles, 7).trips_of_worker == std::vector<int>(7, 1));
}

TEST_CASE("nested executors pass the active flag inwards") {
  const Tiling<Index> outer{.begin = 5, .end = 58, .size = 16};
  std::vector<int> visits(58);
  int inactive = 0;
  for (int team = 0; team < 3; ++team) {
    for_each_tile<Mapping::strided_synchronised>(Worker{team, 3}, outer, [&](const Tile<Index>& tile) {
      for (int lane = 0; lane < 6; ++lane) {
        for_each_tile<Mapping::direct>(Worker{lane, 6}.within(tile), tile.split(3),
                                       [&](const Tile<Index>& inner) {
                                         inactive += inner.active ? 0 : 1;
                                         for (Index i = inner.begin; i < inner.end; ++i) ++visits.at(i);
                                       });
      }
    });
  }
  std::vector<int> expected(58, 1);
  std::fill_n(expected.begin(), 5, 0);
  CHECK(visits == expected);
  // Two teams idle in the second round, and the last tile has work for two lanes.
  CHECK(inactive == 2 * 6 + 4);
}

}  // namespace crunch::test
