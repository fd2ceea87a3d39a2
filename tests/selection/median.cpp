#include "crunch/selection/median.hpp"

#include <algorithm>

#include <doctest/doctest.h>

#include "team/kokkos.hpp"
#include "team/samples.hpp"

namespace crunch::test {
namespace {

template <class R>
R median_by_sorting(std::vector<R> values) {
  if (std::ranges::any_of(values, [](R value) { return std::isnan(value); })) return poison<R>(1)[0];
  std::ranges::sort(values);
  const R upper = values[values.size() / 2];
  return values.size() % 2 == 1 ? upper : (values[values.size() / 2 - 1] + upper) / 2;
}

/// By its number, an item has noise, few distinct values, neighbouring ones, extremes, or a NaN.
template <class R>
std::vector<R> terms_of(Random& random, Index item, Index terms) {
  using Limits = std::numeric_limits<R>;
  const R extremes[] = {-Limits::infinity(), Limits::infinity(), Limits::denorm_min(), -Limits::min(), 0, -1};
  std::vector<R> values = random.values<R>(terms);
  for (R& value : values) {
    if (item % 5 == 1) value = std::round(2 * value);
    if (item % 5 == 2) value = -1 - std::round(300 * value) * Limits::epsilon();
    if (item % 5 == 3) value = extremes[random.between(0, 5)];
  }
  if (item % 5 == 4)
    values[random.between(0, terms - 1)] = random.coin() ? Limits::quiet_NaN() : -Limits::quiet_NaN();
  return values;
}

TEST_CASE_TEMPLATE("the median is that of sorting, along either axis", R, f32, f64) {
  constexpr Index items = 11;
  Random random(1);
  for (const Machine& machine : machines()) {
    for (const Index terms : {1, 2, 3, 24, 25, 26, 300, 1025, 9000}) {
      const Shape strides = random.coin() ? Shape{terms, 1} : Shape{1, items};
      std::vector<R> stored(items * terms);
      std::vector<R> exact;
      for (Index item = 0; item < items; ++item) {
        const std::vector<R> values = terms_of<R>(random, item, terms);
        for (Index i = 0; i < terms; ++i) stored[item * strides[0] + i * strides[1]] = values[i];
        exact.push_back(median_by_sorting(values));
      }
      const Buffer<R> x = on_device(stored);
      const Buffer<R> out = on_device(std::vector<R>(items, 99));
      CHECK(launches_kernel(terms > 24 ? "crunch::median::digits" : "crunch::median::ranks", [&] {
        median<R>(default_space(), {x.data(), {items, terms}, strides}, dense(out.data(), {items}), machine);
      }));
      INFO(terms, " terms at a stride of ", strides[1]);
      CHECK(std::ranges::equal(on_host(out), exact,
                               [](R a, R b) { return a == b || (std::isnan(a) && std::isnan(b)); }));
    }
  }
}

}  // namespace
}  // namespace crunch::test
