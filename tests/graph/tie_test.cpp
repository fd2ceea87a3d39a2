#include "engine/graph/tie.hpp"

#include <doctest/doctest.h>

#include <random>
#include <set>

using namespace crunch;
using namespace crunch::graph;

TEST_CASE("a link yields the places that its definition does, and never more than it promises") {
  std::mt19937 random(0);
  const auto between = [&](Index least, Index most) {
    return std::uniform_int_distribution<Index>(least, most)(random);
  };
  for (int trial = 0; trial < 2000; ++trial) {
    Link link{between(-4, 4), between(-9, 30), 0, between(1, 4), between(0, 25)};
    link.last = link.first + between(0, 6);
    const Range places{between(0, 8), between(1, 5)};
    std::set<Index> needed;
    for (Index i = places.start; i < places.start + places.count; ++i) {
      for (Index j = link.step * i + link.first; j <= link.step * i + link.last; ++j) {
        if (j >= 0 && j / link.divisor < link.extent) needed.insert(j / link.divisor);
      }
    }
    const Range range = link(places);
    CHECK(range.count <= link.most(places.count));
    CHECK(range.start + range.count <= link.extent);
    for (const Index place : needed) CHECK((place >= range.start && place < range.start + range.count));
  }
}

TEST_CASE("a slab of segments includes their overlap") {
  const Tie segments{0, {{.step = 96, .last = 127, .extent = 1000}}};
  const Range range = segments.range({{2}, {3}}, 1000);
  CHECK((range.start == 192 && range.count == 320));
  CHECK(segments.most({3}, 1000) == 320);
  CHECK(segments.overlap() == 32);
  CHECK(segments.places_for(200) == 3);
}
