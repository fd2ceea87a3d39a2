#include "engine/graph/tie.hpp"

#include <algorithm>
#include <cstdlib>

#include "engine/graph/runs.hpp"

namespace crunch::graph {
namespace {

Index floor_div(Index a, Index b) { return a / b - (a % b < 0 ? 1 : 0); }

Range clipped(Index start, Index end, Index extent) {
  start = std::clamp<Index>(start, 0, extent);
  return {start, std::clamp(end, start, extent) - start};
}

}  // namespace

Range Range::around(Range other) const {
  if (count == 0) return other;
  const Index first = std::min(start, other.start);
  return {first, std::max(start + count, other.start + other.count) - first};
}

Range Link::operator()(Range places) const {
  if (runs) return runs->along(axis_of_runs, places);
  const Index near = step * places.start;
  const Index far = step * (places.start + places.count - 1);
  if (places.count == 0) return clipped(floor_div(near + first, divisor), 0, extent);
  return clipped(floor_div(std::min(near, far) + first, divisor),
                 floor_div(std::max(near, far) + last, divisor) + 1, extent);
}

Index Link::most(Index count) const {
  if (count == 0) return 0;
  if (runs) return runs->most(axis_of_runs, count);
  // A span of s after any first place reaches into at most ceil(s / divisor) further rows.
  return std::min(extent, ceil_div(std::abs(step) * (count - 1) + last - first, divisor) + 1);
}

Range Tie::range(const Region& slab, Index extent) const {
  Range places =
      axis == untied ? Range{0, links.empty() ? extent : 1} : Range{slab.start[axis], slab.count[axis]};
  for (const Link& link : links) places = link(places);
  return clipped(places.start, places.start + places.count, extent);
}

Index Tie::most(const Shape& tile, Index extent) const {
  if (axis == untied) return range({}, extent).count;
  Index count = tile[axis];
  for (const Link& link : links) count = link.most(count);
  return std::min(count, extent);
}

Index Tie::places_for(Index elements) const {
  for (auto link = links.rbegin(); link != links.rend(); ++link) {
    if (link->runs) return ceil_div(elements, std::max<Index>(link->most(1), 1));
    elements = ceil_div(elements * link->divisor, std::max<Index>(std::abs(link->step), 1));
  }
  return elements;
}

Index Tie::overlap() const {
  Index elements = 0;
  for (const Link& link : links) {
    elements = (std::abs(link.step) * (elements - 1) + link.last - link.first + 1) / link.divisor;
  }
  return axis == untied ? 0 : std::max<Index>(elements, 0);
}

}  // namespace crunch::graph
