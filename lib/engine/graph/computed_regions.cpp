#include "engine/graph/computed_regions.hpp"

#include <algorithm>

namespace crunch::graph {
namespace {

/// The gap between the elements that two places need, if `gap` places lie between those.
Index gap_through(const Tie& tie, Index gap) {
  for (const Link& link : tie.links) {
    const Index distance = saturated_product({gap + 1, std::abs(link.step)}) - (link.last - link.first);
    gap = std::min(ceil_div(std::max<Index>(distance, 1), link.divisor) - 1, link.extent);
  }
  return gap;
}

ComputedRegion of_operand(const Binding& operand, const ComputedRegion& call) {
  ComputedRegion part{operand.part(call.box)};
  for (const Tie& tie : operand.ties) {
    if (tie.runs() != nullptr) return {};
    part.gaps.push_back(tie.axis == untied ? 0 : gap_through(tie, call.gaps[tie.axis]));
  }
  return part;
}

ComputedRegion yielding(const Grid& grid, const Binding& result, const ComputedRegion& part) {
  if (part.box.size() == 0 || result.offsets || grid.is_irregular()) return {};
  ComputedRegion call{grid.region(), Shape(grid.batch.size() + 1)};
  for (std::size_t axis = 0; axis < result.ties.size(); ++axis) {
    const int along = result.ties[axis].axis;
    if (along == untied) continue;
    call.box.start[along] = part.box.start[axis];
    call.box.count[along] = part.box.count[axis];
    call.gaps[along] = part.gaps[axis];
  }
  return call;
}

void keep_the_fuller(ComputedRegion& kept, ComputedRegion other) {
  const auto places = [](const ComputedRegion& region) {
    Index count = region.box.size();
    for (const Index gap : region.gaps) count = ceil_div(count, gap + 1);
    return count;
  };
  if (places(other) > places(kept)) kept = std::move(other);
}

}  // namespace

std::vector<ComputedRegion> computed_regions(const Graph& graph) {
  std::vector<ComputedRegion> parts(graph.value_count());
  for (const Output& output : graph.outputs()) {
    const Shape& shape = graph.value(output.value).shape;
    parts[output.value] = {whole(shape), Shape(shape.size())};
  }
  std::vector<ComputedRegion> regions(graph.calls().size());
  for (auto id = std::ssize(regions) - 1; id >= 0; --id) {
    const Call& call = graph.calls()[id];
    const Grid& grid = call.node->grid();
    for (std::size_t i = 0; i < call.results.size(); ++i)
      keep_the_fuller(regions[id], yielding(grid, grid.results[i], parts[call.results[i]]));
    for (std::size_t i = 0; i < call.operands.size() && regions[id].box.size() > 0; ++i)
      keep_the_fuller(parts[call.operands[i]], of_operand(grid.operands[i], regions[id]));
  }
  return regions;
}

}  // namespace crunch::graph
