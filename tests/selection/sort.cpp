#include "crunch/selection/sort.hpp"

#include <numeric>

#include <doctest/doctest.h>

#include "selection/rows.hpp"

namespace crunch::test {
namespace {

template <class Out, class T>
std::vector<Out> sorted_on(const Machine& machine, const std::vector<T>& values, Index length,
                           bool yields_places) {
  const Index rows = std::ssize(values) / length;
  const Buffer<T> x = on_device(values);
  const Buffer<Out> out = on_device(std::vector<Out>(values.size()));
  Sort sort({ordered_type<T>, length, yields_places}, machine);
  sort.reserve(default_space(), rows);
  sort(default_space(), x.data(), rows, out.data());
  return on_host(out);
}

TEST_CASE_TEMPLATE("rows are sorted as by a stable sort with NaNs last", T, f32, f64, std::int32_t,
                   std::uint64_t) {
  Random random(sizeof(T));
  Shape lengths{1, 2, 3, 16, 33, 128, 4096, 4097};
  for (int draw = 0; draw < 6; ++draw) lengths.push_back(random.log_between(4, 4096));
  if (std::is_floating_point_v<T>) lengths.push_back(random.between(8200, 21000));
  for (const Index length : lengths) {
    const Index rows = 5 + 4200 / length;
    const std::vector<T> values = varied_rows<T>(random, rows, length);
    std::vector<Index> places(values.size());
    std::vector<T> exact;
    for (Index first = 0; first < rows * length; first += length) {
      const std::span own(places.data() + first, length);
      std::iota(own.begin(), own.end(), 0);
      std::ranges::stable_sort(own, comes_before, [&](Index place) { return values[first + place]; });
      for (const Index place : own) exact.push_back(values[first + place]);
    }
    for (const Machine& machine : machines()) {
      INFO("rows of ", length, machine.is_cpu ? " on a CPU" : " on a GPU");
      CHECK(same_values(sorted_on<T>(machine, values, length, false), exact));
      if (machine.lane_order == LaneOrder::forward)
        CHECK(sorted_on<Index>(machine, values, length, true) == places);
    }
  }
}

TEST_CASE_TEMPLATE("threads share a long row, in place too", T, f32, std::int64_t) {
  Random random(2);
  Machine machine = this_machine();
  machine.threads = 8;
  for (const Index length : {100'000, 140'000}) {
    const std::vector<T> rows = varied_rows<T>(random, 5, length);
    for (const Index row : {1, 3, 4}) {
      std::vector<T> values(rows.begin() + row * length, rows.begin() + (row + 1) * length);
      const Buffer<T> x = on_device(values);
      Sort sort({ordered_type<T>, length}, machine);
      sort.reserve(default_space(), 1);
      sort(default_space(), x.data(), 1, x.data());
      std::ranges::sort(values, comes_before);
      INFO("row ", row, " of ", length);
      CHECK(same_values(on_host(x), values));
    }
  }
}

}  // namespace
}  // namespace crunch::test
