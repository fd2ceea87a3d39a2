#include "engine/references/order/bins.hpp"

#include <algorithm>
#include <utility>

#include "engine/references/order/ranks.hpp"

namespace crunch::reference {
namespace {

std::optional<Index> bin_of(c128 term, const Values& edges, Index bins) {
  if (edges.empty())
    return term.re >= 0 && term.re < static_cast<double>(bins) ? std::optional(static_cast<Index>(term.re))
                                                               : std::nullopt;
  if (!(edges.front().re <= term.re && term.re <= edges.back().re)) return std::nullopt;
  return std::min<Index>(std::ranges::upper_bound(edges, term.re, {}, &c128::re) - edges.begin(), bins) - 1;
}

/// Calls `visit(bin, place)` for each of the `entries` that has a bin.
template <class Visit>
void for_each_entry(EntryLayout layout, const Values& entries, const Visit& visit) {
  for (const c128 value : entries) {
    const Integer entry = graph::integer_in(value);
    const auto bin = static_cast<Index>(entry >> layout.place_bits);
    if (bin < layout.bins) visit(bin, static_cast<Index>(entry - (Integer{bin} << layout.place_bits)));
  }
}

}  // namespace

Deviation check_bin_counts(const ItemArray& x, const Values& edges, const Values& counts) {
  std::vector<Index> left(counts.size());
  std::ranges::transform(counts, left.begin(),
                         [](c128 count) { return static_cast<Index>(graph::integer_in(count)); });
  for_each_part(x, [&](Index /*first*/, const Values& terms) {
    for (const c128 term : terms) {
      if (const auto bin = bin_of(term, edges, std::ssize(left))) --left[*bin];
    }
  });
  return exact_check(std::ssize(left), std::ssize(left) - std::ranges::count(left, 0));
}

Deviation check_bin_entries(EntryLayout layout, const ItemArray& x, const Values& edges,
                            const ItemArray& entries) {
  // Each entry strikes out its term.
  std::vector<std::optional<Index>> bins;
  for_each_part(x, [&](Index /*first*/, const Values& terms) {
    for (const c128 term : terms) bins.push_back(bin_of(term, edges, layout.bins));
  });
  Index wrong = 0;
  for_each_part(entries, [&](Index /*first*/, const Values& part) {
    for_each_entry(layout, part, [&](Index bin, Index place) {
      wrong += place < std::ssize(bins) && std::exchange(bins[place], std::nullopt) == bin ? 0 : 1;
    });
  });
  return exact_check(std::ssize(bins), wrong + std::ranges::count_if(bins, &std::optional<Index>::has_value));
}

Deviation check_bin_sums(EntryLayout layout, Index block, const ItemArray& weights, const ItemArray& entries,
                         const Values& sums) {
  std::vector<long double> exact(layout.bins);
  std::vector<long double> sizes(layout.bins);
  const Index run = entries.shape[1];
  Region part = whole(weights.shape);
  for (Index number = 0; number < entries.shape[0]; ++number) {
    part.start.back() = number * run;
    part.count.back() = std::min(run, weights.shape.back() - number * run);
    const Values own = weights.values(part);
    for_each_entry(layout, entries.values({{number, 0}, {1, run}}), [&](Index bin, Index place) {
      exact[bin] += own.at(place).re;
      sizes[bin] += std::abs(own[place].re);
    });
  }
  Deviation deviation{.tolerance = static_cast<double>(block) * 0x1p-52};
  for (Index bin = 0; bin < layout.bins; ++bin) {
    // The terms may overflow on their way to a sum that doesn't.
    if (!std::isfinite(static_cast<double>(sizes[bin]))) continue;
    deviation.scale += sizes[bin] * sizes[bin];
    deviation.add(sums[bin], {static_cast<double>(exact[bin]), 0});
  }
  return deviation;
}

}  // namespace crunch::reference
