#include "engine/graph/margins.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

namespace crunch::graph {
namespace {

Index rounded_down(Index a, Index b) { return a / b - (a % b < 0 ? 1 : 0); }

/// One link that needs all that `outer` and then `inner` do, and heeds no extent. Nothing if its numbers
/// could overflow.
std::optional<Link> chained(const Link& outer, const Link& inner) {
  const auto size_of = [](const Link& link) {
    return static_cast<double>(std::abs(link.first) + std::abs(link.last) + std::abs(link.step) +
                               link.divisor);
  };
  if (size_of(outer) * static_cast<double>(std::abs(inner.step) + 1) +
          size_of(inner) * static_cast<double>(outer.divisor) >
      0x1p60)
    return std::nullopt;
  // Rounding down after the division takes up to `divisor - 1` off the first place.
  const Index near = inner.step * (outer.first - (outer.divisor - 1));
  const Index far = inner.step * outer.last;
  const Index step = outer.step * inner.step;
  const Index divisor = outer.divisor * inner.divisor;
  const Index common = std::gcd(step, divisor);
  return Link{step / common, rounded_down(std::min(near, far) + inner.first * outer.divisor, common),
              rounded_down(std::max(near, far) + inner.last * outer.divisor, common), divisor / common};
}

/// A tie in a form that can be compared: one link, and the range that all slabs together need.
struct Reach {
  Link link;
  Range all;
  /// A link with a table, which comes before the other.
  std::optional<Link> table{};

  /// The places that one place of the grid needs.
  [[nodiscard]] Index width() const { return ceil_div(link.last - link.first, link.divisor) + 1; }
};

std::optional<Reach> reach_of(const Tie& tie, const Region& grid, Index extent) {
  const Range all = tie.range(grid, extent);
  if (tie.axis == untied)
    return Reach{{.step = 0, .first = all.start, .last = all.start + all.count - 1}, all};
  std::optional<Link> link = Link{};
  const auto table = tie.runs() != nullptr ? std::optional(tie.links[0]) : std::nullopt;
  for (const Link& next : tie.links) link = link && !next.runs ? chained(*link, next) : link;
  const auto largest_product = [&] {
    return std::abs(static_cast<double>(link->step)) *
               static_cast<double>(table ? table->extent : grid.count[tie.axis]) +
           static_cast<double>(link->divisor) * static_cast<double>(extent);
  };
  return link && largest_product() < 0x1p60 ? std::optional(Reach{*link, all, table}) : std::nullopt;
}

Tie tie_of(int axis, Reach reach, Index extent) {
  Link& link = reach.link;
  if (axis == untied) {
    link.extent = extent;
    return reach.all.count == extent ? Tie{} : Tie{untied, {link}};
  }
  // A link keeps within places that begin at zero, so a second one moves them to where they are.
  link.first -= reach.all.start * link.divisor;
  link.last -= reach.all.start * link.divisor;
  link.extent = reach.all.count;
  Tie tie{axis, {link}};
  if (reach.table) tie.links.insert(tie.links.begin(), *reach.table);
  if (reach.all.start != 0)
    tie.links.push_back({.first = reach.all.start, .last = reach.all.start, .extent = extent});
  return tie;
}

Reach around(const Reach& a, const Reach& b) {
  const Index start = std::min(a.all.start, b.all.start);
  const Index end = std::max(a.all.start + a.all.count, b.all.start + b.all.count);
  return {
      {a.link.step, std::min(a.link.first, b.link.first), std::max(a.link.last, b.link.last), a.link.divisor},
      {start, end - start},
      a.table};
}

using HasRoom = std::function<bool(const Binding&)>;

std::optional<Binding> united(const Binding& a, const Binding& b, const Region& grid,
                              const HasRoom& has_room) {
  if (a.type == b.type && a.ties == b.ties) return a;
  if (a.offsets || a.type != b.type || !std::ranges::equal(a.ties, b.ties, {}, &Tie::axis, &Tie::axis))
    return std::nullopt;
  Binding both = a;
  bool has_filling = false;
  double share_of_a = 1;
  double share_of_b = 1;
  for (std::size_t axis = 0; axis < a.ties.size(); ++axis) {
    if (a.ties[axis] == b.ties[axis]) continue;
    const auto one = reach_of(a.ties[axis], grid, a.shape[axis]);
    const auto other = reach_of(b.ties[axis], grid, a.shape[axis]);
    if (!one || !other || one->all.count == 0 || other->all.count == 0) return std::nullopt;
    if (one->link.step != other->link.step || one->link.divisor != other->link.divisor ||
        one->table != other->table)
      return std::nullopt;
    const Reach reach = around(*one, *other);
    const Index filling = reach.width() - one->width() - other->width();
    // The one place between `x[2:]` and `x[:-2]` is mostly needed too.
    if (filling > std::max<Index>(std::min(one->all.count, other->all.count) / 2, 1)) return std::nullopt;
    has_filling |= filling > 1;
    both.ties[axis] = tie_of(a.ties[axis].axis, reach, a.shape[axis]);
    share_of_a *= static_cast<double>(one->all.count) / static_cast<double>(reach.all.count);
    share_of_b *= static_cast<double>(other->all.count) / static_cast<double>(reach.all.count);
  }
  // Up to a tenth of the part may be needed by neither, as the corners of a stencil are.
  if (share_of_a + share_of_b < 0.9 || (has_filling && !has_room(both))) return std::nullopt;
  return both;
}

/// The largest bindings go first, so that the small ones beside them, such as edges, don't gather by
/// themselves.
Holders gathered(std::vector<Binding> wanted, const Region& grid, const HasRoom& has_room) {
  // Among many holders, only the largest and the latest few are tried.
  constexpr std::size_t few = 16;
  std::multimap<Index, std::size_t, std::greater<>> by_size;
  for (std::size_t i = 0; i < wanted.size(); ++i) by_size.emplace(wanted[i].part(grid).size(), i);
  Holders holders{.numbers = std::vector<std::size_t>(wanted.size())};
  std::vector<Binding>& held = holders.bindings;
  for (const auto& [size, i] : by_size) {
    std::size_t number = 0;
    std::optional<Binding> both;
    for (; number < held.size(); ++number) {
      if (number == few) number = std::max(few, held.size() - few);
      both = united(held[number], wanted[i], grid, has_room);
      if (both) break;
    }
    (both ? held[number] : held.emplace_back()) = std::move(both ? *both : wanted[i]);
    holders.numbers[i] = number;
  }
  return holders;
}

}  // namespace

Tie shortened(const Tie& tie, const Region& grid, Index extent) {
  const std::optional<Reach> reach = reach_of(tie, grid, extent);
  return reach ? tie_of(tie.axis, *reach, extent) : tie;
}

Holders holders_of(std::vector<Binding> wanted, const Region& grid, const HasRoom& has_room) {
  Holders holders{std::move(wanted)};
  holders.numbers.resize(holders.bindings.size());
  std::iota(holders.numbers.begin(), holders.numbers.end(), 0);
  // Holders that have grown may now touch each other.
  for (std::size_t before = 0; holders.bindings.size() > 1 && holders.bindings.size() != before;) {
    before = holders.bindings.size();
    Holders fewer = gathered(std::move(holders.bindings), grid, has_room);
    holders.bindings = std::move(fewer.bindings);
    for (std::size_t& number : holders.numbers) number = fewer.numbers[number];
  }
  return holders;
}

Shape with_long_runs(Shape tile, const Binding& array, const Region& grid) {
  constexpr Index run_bytes = 4096;
  Index run = array.type.bytes();
  for (auto axis = std::ssize(array.shape) - 1; axis >= 0 && run > 0 && run < run_bytes && !array.offsets;
       --axis) {
    const Tie& tie = array.ties[axis];
    if (tie.axis != untied) {
      tile[tie.axis] =
          std::max(tile[tie.axis], std::min(tie.places_for(ceil_div(run_bytes, run)), grid.count[tie.axis]));
    }
    run *= array.shape[axis];
  }
  return tile;
}

Shape beyond_margins(Shape tile, const Binding& array, const Region& grid) {
  constexpr Index margins_in_a_slab = 4;
  for (const Tie& tie : array.ties) {
    if (tie.overlap() == 0) continue;
    tile[tie.axis] = std::max(
        tile[tie.axis], std::min(tie.places_for(margins_in_a_slab * tie.overlap()), grid.count[tie.axis]));
  }
  return tile;
}

}  // namespace crunch::graph
