#include <doctest/doctest.h>

#include "crunch/bins/counts.hpp"
#include "crunch/bins/sums.hpp"
#include "selection/rows.hpp"

namespace crunch::test {
namespace {

/// Terms in runs of equal ones, of which some have no bin. Floating ones often lie on an edge.
template <class T>
struct BinnedRow {
  BinOptions options;
  std::vector<T> edges{};
  std::vector<T> x{};
  /// -1 for none.
  std::vector<Index> bins{};

  BinnedRow(Random& random, Index terms, Index count) : options{ordered_type<T>, terms, count} {
    const bool is_even = count != 700 && count != 20000;
    for (Index i = 0; i <= count; ++i)
      edges.push_back(static_cast<T>(is_even ? 0.1 * i - 3 : std::floor(std::sqrt(9.0 * i))));
    options.unevenness = unevenness_of(edges);
    while (std::ssize(x) < terms) {
      auto value = static_cast<T>(random.between(-2, count + 1));
      auto bin = value >= 0 && value < count ? static_cast<Index>(value) : -1;
      if constexpr (std::is_floating_point_v<T>) {
        value = edges[random.between(0, count)] + (random.coin() ? 0 : static_cast<T>(random.unit() - 0.5));
        if (random.between(0, 3) == 0) value = std::nextafter(value, T{-9});
        if (random.between(0, 50) == 0) value = poison<T>(1)[0];
        bin = std::upper_bound(edges.begin(), edges.end() - 1, value) - edges.begin() - 1;
        if (!(value <= edges.back())) bin = -1;
      }
      const Index repeats =
          std::min(random.between(0, 400) == 0 ? 700 : random.between(1, 3), terms - std::ssize(x));
      x.insert(x.end(), repeats, value);
      bins.insert(bins.end(), repeats, bin);
    }
  }
};

template <class T>
std::vector<Index> counted(const Machine& machine, const BinnedRow<T>& row, Index step) {
  const Buffer<T> x = on_device(row.x);
  const Buffer<T> edges = on_device(row.edges);
  const Buffer<Index> out = on_device(std::vector<Index>(row.options.bins, -1));
  BinCounts counts(row.options, machine);
  counts.reserve(default_space());
  for (Index first = 0; first < row.options.terms; first += step)
    counts(default_space(),
           {x.data() + first, std::min(step, row.options.terms - first), first, edges.data()}, out.data());
  return on_host(out);
}

template <class T, class R>
std::vector<double> summed(const Machine& machine, const BinnedRow<T>& row, const std::vector<R>& weights,
                           Index step) {
  const BinPlan plan{row.options.terms, row.options.bins};
  const Index items = std::ssize(weights) / plan.terms;
  const Buffer<T> x = on_device(row.x);
  const Buffer<T> edges = on_device(row.edges);
  const Buffer<Index> entries = on_device(std::vector<Index>(plan.runs() * plan.run()));
  const Buffer<double> out = on_device(poison<double>(items * plan.bins));
  BinEntries make_entries(row.options, machine);
  make_entries.reserve(default_space(), plan.runs());
  BinSums sums(plan, ordered_type<R>, machine);
  sums.reserve(default_space(), items, step);
  for (Index first = 0; first < plan.terms; first += step) {
    const Index terms = std::min(step, plan.terms - first);
    std::vector<R> part;
    for (Index at = first; at < std::ssize(weights); at += plan.terms)
      part.insert(part.end(), &weights[at], &weights[at] + terms);
    const Buffer<R> own = on_device(part);
    make_entries(default_space(), {x.data() + first, terms, first, edges.data()}, entries.data());
    sums(default_space(), {own.data(), items, terms, first, entries.data()}, out.data());
  }
  return on_host(out);
}

TEST_CASE_TEMPLATE("counts are those of a search, in steps of any size", T, f32, f64, std::int32_t,
                   std::int64_t) {
  Random random(sizeof(T));
  for (const Index bins : {1, 50, 3000, 20000, 90000}) {
    const BinnedRow<T> row(random, random.between(1, 70000), bins);
    std::vector<Index> exact(bins);
    for (const Index bin : row.bins) {
      if (bin >= 0) ++exact[bin];
    }
    for (const Machine& machine : machines()) {
      INFO(bins, " bins");
      CHECK(counted(machine, row, random.between(1, 40) * BinCounts::block) == exact);
    }
  }
}

TEST_CASE_TEMPLATE("weighted bins have the same bits in steps of any size", R, f32, f64) {
  using T = std::conditional_t<sizeof(R) == 4, std::int64_t, f32>;
  constexpr Index items = 3;
  Random random(sizeof(R));
  for (const auto& [terms, bins] :
       {std::pair(5, 3), {20000, 1}, {40000, 700}, {3000, 30000}, {40000, 4000}, {70000, 40000}}) {
    const BinnedRow<T> row(random, terms, bins);
    std::vector<R> weights = random.values<R>(items * terms);
    std::vector<double> exact(items * bins);
    for (Index i = 0; i < items * terms; ++i) {
      const Index bin = row.bins[i % terms];
      bin < 0 ? weights[i] = poison<R>(1)[0] : exact[i / terms * bins + bin] += weights[i];
    }
    const Index block = BinPlan{terms, bins}.block();
    for (const Machine& machine : machines()) {
      INFO(terms, " terms in ", bins, " bins");
      const std::vector<double> sums = summed(machine, row, weights, block);
      CHECK(std::ranges::equal(sums, exact, [](double a, double b) { return std::abs(a - b) < 1e-10; }));
      CHECK(same_bits(sums, summed(machine.is_cpu ? machine : machines().back(), row, weights, 3 * block)));
    }
  }
}

}  // namespace
}  // namespace crunch::test
