#include "base/layout/region.hpp"

#include <doctest/doctest.h>

#include <random>

using namespace crunch;

namespace {

std::vector<Region> tiles_of(const std::vector<Region>& regions, const Shape& tile) {
  std::vector<Region> tiles;
  for (const Region& region : regions) {
    const Partition partition(region, tile);
    for (Index i = 0; i < partition.size(); ++i) tiles.push_back(partition[i]);
  }
  return tiles;
}

}  // namespace

TEST_CASE("the regions that are left hold exactly the tiles that are left, in order") {
  std::mt19937 random(3);
  const auto draw = [&](std::size_t rank, Index least, Index most) {
    Shape values(rank);
    for (Index& value : values) value = std::uniform_int_distribution<Index>(least, most)(random);
    return values;
  };
  for (int trial = 0; trial < 200; ++trial) {
    const std::size_t rank = trial % 4;
    const Region region{draw(rank, 0, 5), draw(rank, 0, 7)};
    const Shape tile = draw(rank, 1, 4);
    std::vector<Region> left = tiles_of({region}, tile);
    Index covered = 0;
    for (Index done = 0; !left.empty(); ++done) {
      REQUIRE((tiles_of(Partition(region, tile).from(done), tile) == left));
      covered += left.front().size();
      left.erase(left.begin());
    }
    CHECK(covered == region.size());
  }
}

TEST_CASE("a run tile is whole rows, or a part of one") {
  CHECK((run_tile({9, 4, 10}, 100) == Shape{2, 4, 10}));
  CHECK((run_tile({9, 4, 10}, 35) == Shape{1, 3, 10}));
  CHECK((run_tile({9, 4, 10}, 7) == Shape{1, 1, 7}));
}
