#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "crunch/core/offsets.hpp"
#include "crunch/core/region.hpp"
#include "crunch/core/type.hpp"

namespace crunch::stream {

/// Marks an axis that no slab cuts: one of an item, or one of length 1 that is broadcast.
inline constexpr int uncut = -1;

/// An axis of an input along which one place of the grid is a segment of `step + overlap` elements. Segments
/// begin `step` apart, so each slab reads again the last `overlap` elements of the one before.
struct Segments {
  int axis = 0;
  Index step = 1;
  Index overlap = 0;
};

/// An input or a result of a job, and how it lies in the job's grid.
struct Operand {
  Shape shape;
  /// For each of its axes, the axis of the grid that it runs along, or `uncut`.
  std::vector<int> axes;
  /// What the kernel reads or writes. The stream widens an input to it.
  Type type;
  /// For a result: what is added to the name of the output dataset.
  std::string suffix{};
  /// If it is ragged, its first axis runs along the grid's first, by these rows for each item.
  ItemOffsets offsets{};
  std::optional<Segments> segments{};

  /// The part of it that a region of the grid needs, or yields.
  [[nodiscard]] Region part(const Region& slab) const;

  /// Of the slabs that have the extents of `slab`, the one whose part is largest.
  [[nodiscard]] Region heaviest(Region slab) const;

  [[nodiscard]] bool runs_along(int grid_axis) const;

  /// For each of its axes, the elements from one place of the grid to the next, and those that both need.
  [[nodiscard]] Index step(std::size_t axis) const;
  [[nodiscard]] Shape overlap() const;
};

/// An axis that an operation sums over, and that slabs may cut at multiples of `block`.
struct Reduction {
  Index extent = 1;
  Index block = 1;
};

/// The coordinates along one axis of the first result. They are attached to it as a dimension scale.
struct Scale {
  std::string suffix;
  int axis = 0;
  std::function<double(Index)> coordinate;
};

/// The shape of a job. Its grid is the batch axes and then the reduced axis, which has length 1 if nothing
/// is reduced. A slab, a shard and the work that is left after a stop are all regions of the grid.
struct Layout {
  Shape batch{};
  Reduction reduction{};
  std::vector<Operand> inputs{};
  std::vector<Operand> results{};
  std::vector<Scale> scales{};
  /// Whether the kernel says what became of each item.
  bool has_outcomes = false;

  [[nodiscard]] Region grid() const;
  [[nodiscard]] int reduced_axis() const { return static_cast<int>(batch.size()); }

  /// Whether the results of its items are complete after `slab`.
  [[nodiscard]] bool finishes(const Region& slab) const {
    return slab.start.back() + slab.count.back() >= reduction.extent;
  }
};

/// A region of the grid without its last axis.
[[nodiscard]] Region batch_of(const Region& slab);

/// The number of items in a region of the grid.
[[nodiscard]] Index items_in(const Region& slab);

}  // namespace crunch::stream
