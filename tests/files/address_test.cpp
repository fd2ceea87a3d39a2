#include "files/hdf5/address.hpp"

#include <doctest/doctest.h>
#include <fmt/core.h>

#include <algorithm>

#include "crunch/core/error.hpp"

using namespace crunch;

TEST_CASE("an address is split at its first colon and slash") {
  const h5::Address address = h5::parse_address("12:30 [a].h5://b:/./c/[1,...]");
  CHECK(address.file == "12:30 [a].h5");
  CHECK(address.path == "/b:/c");
  CHECK(address.slice == "[1,...]");
  CHECK(h5::parse_address("a.h5:/x[1][:,[0,2]]").slice == "[:,[0,2]]");
  CHECK(h5::parse_address("run[2]/a.h5").is_bare());
  CHECK_THROWS_AS((void)h5::parse_address(":/x"), InputError);
}

TEST_CASE("a range selects what Python's does") {
  constexpr Index extent = 5;
  const auto wrap = [&](Index index) { return index < 0 ? index + extent : index; };
  for (Index start = -7; start <= 7; ++start) {
    for (Index stop = -7; stop <= 7; ++stop) {
      for (Index step = 1; step <= 6; ++step) {
        Shape expected;
        for (Index i = std::max<Index>(wrap(start), 0); i < std::min(wrap(stop), extent); i += step) {
          expected.push_back(i);
        }
        const Hyperslab got =
            h5::parse_slice(fmt::format("[{}:{}:{}]", start, stop, step), {extent}).hyperslab;
        Shape selected;
        for (Index i = 0; i < got.count[0]; ++i) selected.push_back(got.start[0] + i * got.step[0]);
        CHECK((selected == expected));
      }
    }
  }
}

TEST_CASE("an integer drops its axis, and an ellipsis stands for the rest") {
  const h5::Slice slice = h5::parse_slice("[-1, ..., 2,]", {3, 4, 5, 6});
  CHECK((slice.axes == std::vector{1, 2}));
  CHECK((slice.hyperslab.start == Shape{2, 0, 0, 2}));
  for (const char* text :
       {"[]", "[,]", "[...,...]", "[1:2:3:4]", "[::0]", "[3]", "[-4]", "[0,0]", "[None]"}) {
    CHECK_THROWS_AS((void)h5::parse_slice(text, {3}), InputError);
  }
}
