#include "engine/graph/grid.hpp"

#include <algorithm>

#include "engine/graph/runs.hpp"

namespace crunch::graph {
namespace {

/// `inner` leads from a node's grid to an axis of `extent`, and `place` from the pass's grid to the node's.
Tie composed_tie(const Binding& place, const Tie& inner, Index extent) {
  Tie tie = inner;
  if (inner.axis != untied) {
    tie = place.ties[inner.axis];
    const Index places = place.shape[inner.axis];
    if (tie.axis == untied && tie.links.empty())
      tie.links = {{.step = 0, .last = places - 1, .extent = places}};
    tie.links.insert(tie.links.end(), inner.links.begin(), inner.links.end());
  }
  if (tie.axis != untied) return tie;
  // Equal ranges must compare equal, however they came about.
  const auto [start, count] = tie.range({}, extent);
  if (count == extent) return {};
  return {untied, {{.step = 0, .first = start, .last = start + count - 1, .extent = extent}}};
}

}  // namespace

Region Binding::part(const Region& slab) const {
  Region result = whole(shape);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const bool is_ragged = offsets && axis == 0;
    const auto [start, count] = ties[axis].range(slab, is_ragged ? std::ssize(*offsets) - 1 : shape[axis]);
    result.start[axis] = is_ragged ? (*offsets)[start] : start;
    result.count[axis] = is_ragged ? (*offsets)[start + count] - (*offsets)[start] : count;
  }
  return result;
}

Shape Binding::largest(const Shape& tile) const {
  Shape counts(shape.size());
  for (std::size_t axis = 0; axis < shape.size(); ++axis) counts[axis] = ties[axis].most(tile, shape[axis]);
  if (offsets) counts[0] = most_rows(*offsets, tile[ties[0].axis]);
  return counts;
}

bool Binding::runs_along(int grid_axis) const {
  return std::ranges::find(ties, grid_axis, &Tie::axis) != ties.end();
}

Index Binding::elements_needed(const Region& slab) const {
  const auto tie = std::ranges::find_if(ties, &Tie::runs);
  if (tie == ties.end() || tie->runs()->are_dense()) return part(slab).size();
  Region one = slab;
  one.count[tie->axis] = 1;
  Index elements = 0;
  for (Index i = 0; i < slab.count[tie->axis]; ++i, ++one.start[tie->axis]) elements += part(one).size();
  return elements;
}

Shape Binding::overlap() const {
  Shape elements;
  for (const Tie& tie : ties) elements.push_back(tie.overlap());
  return elements;
}

Binding along_first_axes(const Shape& shape, std::size_t axes, Type type) {
  Binding binding{shape, std::vector<Tie>(shape.size()), type};
  for (std::size_t axis = 0; axis < axes; ++axis) binding.ties[axis].axis = static_cast<int>(axis);
  return binding;
}

Binding composed(const Binding& place, Binding inner) {
  for (std::size_t axis = 0; axis < inner.ties.size(); ++axis) {
    const bool is_ragged = inner.offsets && axis == 0;
    inner.ties[axis] =
        composed_tie(place, inner.ties[axis], is_ragged ? std::ssize(*inner.offsets) - 1 : inner.shape[axis]);
  }
  return inner;
}

Region Grid::region() const {
  Shape extents = batch;
  // A sum of nothing still has a result, so it takes one step.
  extents.push_back(std::max<Index>(sum.extent, 1));
  return whole(extents);
}

Shape Grid::smallest_tile() const {
  Shape tile(batch.size(), 1);
  tile.push_back(std::clamp<Index>(sum.extent, 1, sum.block));
  return tile;
}

bool Grid::is_irregular() const {
  return !results.empty() && std::ranges::any_of(results[0].ties, &Tie::runs);
}

const Binding& Grid::main_array() const {
  if (operands.empty()) return results[0];
  return *std::ranges::max_element(operands, {},
                                   [](const Binding& array) { return element_count(array.shape); });
}

Region batch_of(const Region& slab) {
  return {{slab.start.begin(), slab.start.end() - 1}, {slab.count.begin(), slab.count.end() - 1}};
}

Region item_at(const Region& slab, Index number) {
  Region item = slab;
  const Shape place = unravel(number, batch_of(slab).count);
  for (std::size_t axis = 0; axis < place.size(); ++axis) {
    item.start[axis] += place[axis];
    item.count[axis] = 1;
  }
  return item;
}

Index items_in(const Region& slab) { return batch_of(slab).size(); }

}  // namespace crunch::graph
