#include "crunch/indexing/hits.hpp"

#include <numeric>

#include <doctest/doctest.h>

#include "team/samples.hpp"

namespace crunch::test {
namespace {

std::vector<Index> ranks_in(const MaskPart& mask, const Machine& machine) {
  const Buffer<Index> counts = on_device(std::vector<Index>(mask.count + 1));
  count_hits(default_space(), mask, counts.data(), machine);
  std::vector<Index> ranks = on_host(counts);
  std::exclusive_scan(ranks.begin(), ranks.end(), ranks.begin(), Index{1000});
  return ranks;
}

TEST_CASE_TEMPLATE("the hits of a mask are listed, selected and replaced in order", T, f32, c128) {
  Random random(2);
  for (const Machine& machine : machines()) {
    for (const double density : {0.0, 0.002, 0.5, 0.999, 1.0}) {
      // The part begins with the second segment, and its arrays a few elements before that.
      const Segments segments{random.between(9000, 12000), random.coin() ? 8192 : random.between(4100, 8191)};
      const Index origin = segments.length - random.between(0, 40);
      const Index skipped = segments.length - origin;
      std::vector<std::uint8_t> truths(2 * segments.line - origin);
      for (std::uint8_t& truth : truths) truth = random.unit() < density ? 1 : 0;
      const std::vector<T> source = random.values<T>(std::ssize(truths));
      const std::vector<T> values = random.values<T>(std::ssize(truths));
      std::vector<Index> places;
      std::vector<T> selected;
      std::vector<T> replaced;
      for (Index i = skipped; i < std::ssize(truths); ++i) {
        replaced.push_back(truths[i] == 1 ? values[places.size()] : source[i]);
        if (truths[i] == 0) continue;
        places.push_back(origin + i);
        selected.push_back(source[i]);
      }

      const auto [mask, from, with] = std::tuple(on_device(truths), on_device(source), on_device(values));
      const MaskPart part{mask.data(), segments, 2 * segments.per_line() - 1, 1, origin};
      const Buffer<Index> ranks = on_device(ranks_in(part, machine));
      const Buffer<Fault> fault = on_device(std::vector<Fault>(1));
      const CountedMask counted{part, ranks.data(), fault.data()};
      const Buffer<Index> listed = on_device(std::vector<Index>(places.size()));
      const Buffer<T> taken = on_device(poison<T>(std::ssize(selected)));
      const Buffer<T> changed = on_device(poison<T>(std::ssize(replaced)));
      list_hits(default_space(), counted, listed.data(), machine);
      select_hits(default_space(), counted, sizeof(T), from.data(), taken.data(), machine);
      place_hits(default_space(), counted, sizeof(T), with.data(), from.data(), changed.data(), machine);
      INFO("a density of ", density);
      CHECK(same_bits(on_host(listed), places));
      CHECK(same_bits(on_host(taken), selected));
      CHECK(same_bits(on_host(changed), replaced));
      CHECK(on_host(fault)[0].count == 0);
    }
  }
}

TEST_CASE("a mask with more hits than were counted writes none of them") {
  for (const Machine& machine : machines()) {
    const Buffer<std::uint8_t> truths = on_device(std::vector<std::uint8_t>(100, 1));
    const Buffer<Index> ranks = on_device(std::vector<Index>{0, 1});
    const Buffer<Index> out = on_device(std::vector<Index>(100, -1));
    const Buffer<Fault> fault = on_device(std::vector<Fault>(1));
    list_hits(default_space(), {{truths.data(), {100}, 1}, ranks.data(), fault.data()}, out.data(), machine);
    CHECK(on_host(fault)[0].count == 1);
    CHECK(on_host(out) == std::vector<Index>(100, -1));
  }
}

}  // namespace
}  // namespace crunch::test
