#include "crunch/indexing/scatter.hpp"

#include <doctest/doctest.h>

#include <algorithm>

#include "team/samples.hpp"

namespace crunch::test {
namespace {

TEST_CASE("a scatter lets the last of repeated places win, and passes over those that it doesn't hold") {
  Random random(2);
  const auto drawn_bytes = [&](Index count) {
    std::vector<std::uint8_t> bytes(count);
    for (std::uint8_t& byte : bytes) byte = static_cast<std::uint8_t>(random.between(0, 255));
    return bytes;
  };
  for (const Machine& machine : machines()) {
    for (int turn = 0; turn < 40; ++turn) {
      const ScatterShape shape{.element_bytes = 1 << turn % 5,
                               .outer = random.between(1, 3),
                               .inner = random.coin() ? 1 : random.between(1, 20),
                               .count = random.log_between(2, 1500),
                               .first = random.between(0, 20),
                               .held = random.log_between(1, 400),
                               .has_one_value = turn % 4 == 0};
      const Index row = shape.inner * shape.element_bytes;
      const Index value_rows = shape.has_one_value ? 1 : shape.count;
      const auto source = drawn_bytes(shape.outer * shape.held * row);
      const auto values = drawn_bytes(shape.outer * value_rows * row);
      std::vector<Index> places(shape.count);
      for (Index& place : places) place = random.between(-5, shape.held + 30);
      places[0] = std::numeric_limits<Index>::min();
      places[1] = std::numeric_limits<Index>::max();
      auto exact = source;
      for (Index outer = 0; outer < shape.outer; ++outer) {
        for (Index p = 0; p < shape.count; ++p) {
          if (places[p] < shape.first || places[p] >= shape.first + shape.held) continue;
          std::copy_n(&values[(outer * value_rows + p % value_rows) * row], row,
                      &exact[(outer * shape.held + places[p] - shape.first) * row]);
        }
      }
      const auto [from, at, assigned, out] =
          std::tuple(on_device(source), on_device(places), on_device(values),
                     on_device(drawn_bytes(std::ssize(source))));
      Scatter scatter(machine);
      scatter.reserve(default_space(), shape.held);
      scatter(default_space(), shape, from.data(), at.data(), assigned.data(), out.data());
      INFO("turn ", turn);
      CHECK(same_bits(on_host(out), exact));
    }
  }
}

}  // namespace
}  // namespace crunch::test
