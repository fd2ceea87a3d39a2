#include "files/hdf5/hyperslabs.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <iterator>
#include <random>

using namespace crunch;

namespace {

Shape indices_of(const Hyperslab& hyperslab) {
  Shape indices;
  for (Index i = 0; i < hyperslab.count[0]; ++i)
    indices.push_back(hyperslab.start[0] + i * hyperslab.step[0]);
  return indices;
}

}  // namespace

TEST_CASE("the intersection of two hyperslabs has the indices that both have") {
  std::mt19937 random(1);
  const auto below = [&](Index end) { return static_cast<Index>(random() % end); };
  for (int trial = 0; trial < 3000; ++trial) {
    const Hyperslab a{{below(20)}, {below(12)}, {1 + below(7)}};
    const Hyperslab b{{below(20)}, {below(12)}, {1 + below(7)}};
    Shape expected;
    std::ranges::set_intersection(indices_of(a), indices_of(b), std::back_inserter(expected));
    const Hyperslab both = h5::intersection(a, b);
    Shape found_in_a;
    for (const Index place : indices_of(h5::within(both, a))) found_in_a.push_back(indices_of(a).at(place));
    CHECK((indices_of(both) == expected));
    CHECK((found_in_a == expected));
    CHECK(h5::meet(a, b) == !expected.empty());
  }
}
