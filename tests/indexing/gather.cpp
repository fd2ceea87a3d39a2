#include "crunch/indexing/gather.hpp"

#include <doctest/doctest.h>

#include "team/samples.hpp"

namespace crunch::test {
namespace {

using Bytes = std::vector<std::uint8_t>;

Bytes gathered_plainly(const Gather& shape, const Bytes& source, const std::vector<Index>& indices) {
  Bytes out;
  for (Index row = 0; row < shape.outer * shape.places; ++row) {
    for (Index i = 0; i < shape.window * shape.inner; ++i) {
      const Index index = indices[shape.is_along_axis ? row * shape.inner + i : row % shape.places];
      const Index place = (index + shape.length) % shape.length - shape.first;
      const auto element = source.begin() + ((row / shape.places * shape.held + place) * shape.inner + i) *
                                                shape.element_bytes;
      out.insert(out.end(), element, element + shape.element_bytes);
    }
  }
  return out;
}

TEST_CASE("a gather copies rows, windows and single elements of every size") {
  Random random(1);
  for (const Machine& machine : machines()) {
    for (int turn = 0; turn < 120; ++turn) {
      Gather shape{.element_bytes = 1 << turn % 5,
                   .outer = random.between(1, 3),
                   .places = random.log_between(1, 300),
                   .window = turn % 3 == 0 ? 1 << random.between(0, 4) : 1,
                   .inner = random.coin() ? 1 : random.between(1, 20),
                   .length = 90,
                   .first = random.between(0, 20),
                   .held = 60,
                   .is_along_axis = turn % 3 == 1};
      Bytes source(shape.outer * shape.held * shape.inner * shape.element_bytes);
      for (std::uint8_t& byte : source) byte = static_cast<std::uint8_t>(random.between(0, 255));
      std::vector<Index> indices(shape.places * (shape.is_along_axis ? shape.outer * shape.inner : 1));
      for (Index& index : indices)
        index =
            shape.first + random.between(0, shape.held - shape.window) - (random.coin() ? shape.length : 0);
      const Bytes exact = gathered_plainly(shape, source, indices);
      const auto [from, at, out] =
          std::tuple(on_device(source), on_device(indices), on_device(Bytes(exact.size())));
      const Buffer<Fault> fault = on_device(std::vector<Fault>(1));
      gather(default_space(), shape, from.data(), at.data(), out.data(), fault.data(), machine);
      INFO("turn ", turn);
      CHECK(same_bits(on_host(out), exact));
      CHECK(on_host(fault)[0].count == 0);
    }
  }
}

TEST_CASE("an index out of range is noted, and not followed") {
  using Limits = std::numeric_limits<Index>;
  for (const Machine& machine : machines()) {
    for (const Index bad : {Index{9}, Index{-11}, Index{1} << 40, Limits::max(), Limits::min()}) {
      const Buffer<f32> source = on_device(std::vector<f32>(10));
      const Buffer<f32> out = on_device(std::vector<f32>(6));
      const Buffer<Index> indices = on_device(std::vector<Index>{0, bad, 8});
      const Buffer<Fault> fault = on_device(std::vector<Fault>(1));
      gather(default_space(), {.places = 3, .window = 2, .length = 10}, source.data(), indices.data(),
             out.data(), fault.data(), machine);
      CHECK(on_host(fault)[0].count > 0);
      CHECK(on_host(fault)[0].value == bad);
    }
  }
}

}  // namespace
}  // namespace crunch::test
