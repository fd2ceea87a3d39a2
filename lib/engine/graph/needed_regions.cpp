#include "engine/graph/needed_regions.hpp"

#include <algorithm>

namespace crunch::graph {
namespace {

void widen_to_hold(Region& box, const Region& more) {
  if (box.size() == 0) box = more;
  for (std::size_t axis = 0; axis < box.start.size() && more.size() > 0; ++axis) {
    const Index end = std::max(box.start[axis] + box.count[axis], more.start[axis] + more.count[axis]);
    box.start[axis] = std::min(box.start[axis], more.start[axis]);
    box.count[axis] = end - box.start[axis];
  }
}

/// The region of `grid` that yields a `part` of its `result`.
Region region_yielding(const Grid& grid, const Binding& result, const Region& part) {
  Region region = grid.region();
  for (std::size_t axis = 0; axis < result.ties.size() && !result.offsets; ++axis) {
    if (result.ties[axis].axis == untied || result.ties[axis].runs() != nullptr) continue;
    region.start[result.ties[axis].axis] = part.start[axis];
    region.count[result.ties[axis].axis] = part.count[axis];
  }
  return region;
}

}  // namespace

std::vector<Region> needed_regions(const Graph& graph, const std::map<CallId, Region>& shard) {
  const Region nothing = whole({0});
  std::vector<Region> parts(graph.value_count(), nothing);
  for (const Output& output : graph.outputs()) parts[output.value] = whole(graph.value(output.value).shape);
  for (const auto& [id, region] : shard) {
    const Call& call = graph.calls()[id];
    for (std::size_t i = 0; i < call.results.size(); ++i)
      parts[call.results[i]] = call.node->grid().results[i].part(region);
  }
  std::vector<Region> regions(graph.calls().size(), nothing);
  for (auto id = std::ssize(regions) - 1; id >= 0; --id) {
    const Call& call = graph.calls()[id];
    const Grid& grid = call.node->grid();
    for (std::size_t i = 0; i < call.results.size(); ++i) {
      const Region& part = parts[call.results[i]];
      if (part.size() > 0) widen_to_hold(regions[id], region_yielding(grid, grid.results[i], part));
    }
    for (std::size_t i = 0; i < call.operands.size() && regions[id].size() > 0; ++i)
      widen_to_hold(parts[call.operands[i]], grid.operands[i].part(regions[id]));
  }
  return regions;
}

}  // namespace crunch::graph
