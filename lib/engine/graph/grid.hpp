#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/layout/offsets.hpp"
#include "crunch/core/type.hpp"
#include "engine/graph/tie.hpp"

namespace crunch::graph {

/// An array, and how it lies in a grid.
struct Binding {
  Shape shape;
  /// One for each of its axes.
  std::vector<Tie> ties;
  /// What a kernel reads or writes. The stream widens an input to it.
  Type type{};
  /// If it is ragged, its first axis is tied by these rows for each item.
  ItemOffsets offsets{};

  /// The part of it that a region of the grid needs, or yields.
  [[nodiscard]] Region part(const Region& slab) const;

  /// The shape that holds its part of any slab with the extents `tile`.
  [[nodiscard]] Shape largest(const Shape& tile) const;

  /// The bytes of that shape.
  [[nodiscard]] Index bytes(const Shape& tile) const {
    return saturated_product({saturated_product(largest(tile)), type.bytes()});
  }

  [[nodiscard]] bool runs_along(int grid_axis) const;

  /// The size of `part(slab)`, without what lies between the runs of a tie that skips.
  [[nodiscard]] Index elements_needed(const Region& slab) const;

  /// For each of its axes, the elements that neighbouring slabs both need.
  [[nodiscard]] Shape overlap() const;
};

/// An array whose first `axes` axes are those of the grid, and whose others are needed whole.
[[nodiscard]] Binding along_first_axes(const Shape& shape, std::size_t axes, Type type = {});

/// How an array lies in the grid of a pass. `inner` says how it lies in the grid of a node, and `place` how
/// that grid lies in the pass's.
[[nodiscard]] Binding composed(const Binding& place, Binding inner);

/// An axis that is summed over. Slabs may cut it at multiples of `block`.
struct Sum {
  Index extent = 1;
  Index block = 1;
};

/// The coordinates along one axis of a result.
struct Scale {
  std::string name;
  int axis = 0;
  std::function<double(Index)> coordinate;
  std::string units{};
};

/// The work of a node or of a pass, as a box: the batch axes and then the summed axis, which has length 1 if
/// nothing is summed. Each axis of each array is tied to a batch axis, summed, or needed whole. A slab, a
/// shard and the work that is left after a stop are all regions of the box.
struct Grid {
  Shape batch{};
  Sum sum{};
  std::vector<Binding> operands{};
  std::vector<Binding> results{};
  /// Of the first result.
  std::vector<Scale> scales{};
  /// If items can fail: the array of their Outcomes.
  std::optional<Binding> outcomes{};

  [[nodiscard]] Region region() const;
  /// One item, and one block of its sum.
  [[nodiscard]] Shape smallest_tile() const;
  [[nodiscard]] int summed_axis() const { return static_cast<int>(batch.size()); }

  /// Whether the results of its items are complete after `slab`.
  [[nodiscard]] bool finishes(const Region& slab) const {
    return slab.start.back() + slab.count.back() >= sum.extent;
  }

  /// Whether the part of a result that a place yields depends on values. The tie can't then be followed back
  /// from that result, so a call that takes it reads it in a later pass.
  [[nodiscard]] bool is_irregular() const;

  /// The array whose order and chunks the slabs follow: the operand that has the most elements.
  [[nodiscard]] const Binding& main_array() const;
};

/// A region of a grid without its last axis.
[[nodiscard]] Region batch_of(const Region& slab);

/// The one item of a region of a grid that has this `number`.
[[nodiscard]] Region item_at(const Region& slab, Index number);

/// The number of items in a region of a grid.
[[nodiscard]] Index items_in(const Region& slab);

}  // namespace crunch::graph
