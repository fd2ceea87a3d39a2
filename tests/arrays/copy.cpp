#include "crunch/arrays/copy.hpp"

#include <doctest/doctest.h>

#include "crunch/arrays/elementwise.hpp"
#include "engine/references/elementwise.hpp"
#include "held_array.hpp"
#include "team/kokkos.hpp"

namespace crunch::test {
namespace {

/// Also checks that the gaps of `to` are left alone.
void check_copy(Random& random, Type from_type, const Placement& from, Type to_type, const Placement& to) {
  INFO(from_type.name(), to_string(from.shape), to_string(from.strides), to_type.name(),
       to_string(to.strides));
  const HeldArray source(from_type, random.values<c128>(from.size));
  const std::vector<c128> values = source.values();
  const std::vector<c128> before(to.size, {7, 0});
  std::vector<c128> expected = before;
  const Shape read = from.offsets();
  const Shape written = to.offsets();
  for (std::size_t i = 0; i < read.size(); ++i)
    expected[written[i]] = reference::rounded_to(to_type, values[read[i]]);
  for (const Machine& machine : machines()) {
    const HeldArray target(to_type, before);
    if (from_type == to_type) {
      copy_array(default_space(), source.view(from), target.view(to), machine);
    } else {
      convert_array(default_space(), source.view(from), target.view(to), machine);
    }
    CHECK(same_bits(target.values(), expected));
  }
}

/// A dense array of the shape `stored`, with its axes in another order.
Placement permuted(const Shape& stored, const Shape& order) {
  Placement placement{stored};
  for (std::size_t axis = 0; axis < order.size(); ++axis) {
    placement.shape[axis] = stored[order[axis]];
    placement.strides[axis] = dense_strides(stored)[order[axis]];
  }
  return placement;
}

bool goes_through_tiles(const Placement& from) {
  const HeldArray source({}, poison<c128>(from.size));
  const HeldArray target({}, poison<c128>(from.size));
  const auto copy = [&] { copy_array(default_space(), source.view(from), target.view({from.shape})); };
  return launches(copy).at(0).starts_with("crunch::transpose");
}

TEST_CASE("a copy takes any strides and any rank") {
  Random random(1);
  for (int trial = 0; trial < 200; ++trial) {
    const Shape shape = random_shape(random, trial % 8 == 0 ? 30'000 : 2000);
    const Type type = all_types[random.between(0, 3)];
    const Placement from = random_placement(random, shape, true);
    check_copy(random, type, from, type, random_placement(random, shape, false));
  }
}

TEST_CASE("a transpose goes through tiles, which the ends of its axes cut short") {
  Random random(2);
  const std::vector<Placement> transposes{permuted({301, 133}, {1, 0}),
                                          permuted({9001, 3}, {1, 0}),
                                          permuted({3, 9001}, {1, 0}),
                                          permuted({1500, 4, 4}, {0, 2, 1}),
                                          permuted({5, 700, 9}, {2, 1, 0}),
                                          permuted({130, 101, 2}, {1, 0, 2}),
                                          permuted({3, 2, 5, 2, 3, 7}, {5, 3, 1, 4, 2, 0})};
  for (const Placement& from : transposes) {
    CHECK(goes_through_tiles(from));
    for (const Type type : all_types) check_copy(random, type, from, type, {from.shape});
  }
  CHECK_FALSE(goes_through_tiles(permuted({9, 7, 64}, {1, 0, 2})));
}

TEST_CASE("a copy moves elements of every size") {
  Random random(5);
  for (const Type type : exact_types) {
    for (const Placement& from : {permuted({301, 133}, {1, 0}), permuted({5, 70, 9}, {2, 1, 0}),
                                  random_placement(random, random_shape(random, 3000), true)}) {
      INFO(type.name(), to_string(from.shape), to_string(from.strides));
      const HeldArray source = HeldArray::random(random, type, from.size);
      const Placement to = random_placement(random, from.shape, false);
      for (const Machine& machine : machines()) {
        const HeldArray target = HeldArray::zeros(type, to.size);
        copy_array(default_space(), source.view(from), target.view(to), machine);
        CHECK(same_bits(target.bytes(to), source.bytes(from)));
      }
    }
  }
}

TEST_CASE("every floating type converts to every other") {
  Random random(3);
  for (const Type from : all_types) {
    for (const Type to : all_types) {
      check_copy(random, from, {{1203}}, to, {{1203}});
      const Shape shape{5, 12, 8};
      const Placement placement = random_placement(random, shape, true);
      check_copy(random, from, placement, to, random_placement(random, shape, false));
    }
  }
}

TEST_CASE("an empty copy touches nothing") {
  Random random(4);
  check_copy(random, {}, {{3, 0, 2}, {1, 6, 3}, 0, 6}, {}, {{3, 0, 2}, {2, 2, 1}, 0, 6});
}

TEST_CASE("a constant or a ramp fills an array, and not its gaps") {
  const Placement odd_places{{1001}, {-2}, 2001, 2002};
  const std::vector<c128> zeros(odd_places.size);
  std::vector<c128> expected = zeros;
  for (const Machine& machine : machines()) {
    for (const Type type : all_types) {
      const HeldArray array(type, zeros);
      fill_array(default_space(), {0.1, 2}, array.view(odd_places), machine);
      for (const Index offset : odd_places.offsets())
        expected[offset] = reference::rounded_to(type, {0.1, 2});
      CHECK(same_bits(array.values(), expected));
    }
  }
  const HeldArray ramp({.is_double = true}, zeros);
  fill_ramp(default_space(), -(Index{1} << 40), ramp.view(odd_places));
  for (int i = 0; i < 1001; ++i) expected[2001 - 2 * i] = {i - 0x1p40, 0};
  CHECK(same_bits(ramp.values(), expected));
}

}  // namespace
}  // namespace crunch::test
