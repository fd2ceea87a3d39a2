#pragma once

#include <memory>
#include <vector>

#include "base/layout/region.hpp"

namespace crunch::graph {

/// Consecutive places along one axis.
struct Range {
  Index start = 0;
  Index count = 0;

  /// The least range that covers this one, unless it is empty, and `other`.
  [[nodiscard]] Range around(Range other) const;
};

class Runs;

/// Place i of one axis needs the places from (step i + first) / divisor to (step i + last) / divisor of
/// another, rounded down, as far as they lie within its `extent`.
///
/// Segments of 256 samples that begin 128 apart are `{.step = 128, .last = 255}`, and an axis of n in reverse
/// is
/// `{.step = -1, .first = n - 1, .last = n - 1}`. A flat axis needs rows of 10 by `{.divisor = 10}`.
struct Link {
  Index step = 1;
  Index first = 0;
  Index last = 0;
  Index divisor = 1;
  Index extent = 0;
  /// In place of that formula: a table, and which of its axes this is. Its runs may skip places, repeat them
  /// or go backwards. Only the first link of a tie has one, since such a node has a pass of its own.
  std::shared_ptr<const Runs> runs{};
  int axis_of_runs = 0;

  [[nodiscard]] Range operator()(Range places) const;

  /// The most places that any `count` consecutive ones need.
  [[nodiscard]] Index most(Index count) const;

  bool operator==(const Link&) const = default;
};

/// Marks an axis of an array that is needed whole: one of an item, or one of length 1 that is broadcast.
inline constexpr int untied = -1;

/// Which places of an array's axis a region of a grid needs.
struct Tie {
  /// The axis of the grid that it runs along.
  int axis = untied;
  /// From the grid to the array. Without any, place i needs place i, or an untied axis is needed whole.
  std::vector<Link> links{};

  [[nodiscard]] Range range(const Region& slab, Index extent) const;

  /// The longest `range` of any slab with the extents `tile`.
  [[nodiscard]] Index most(const Shape& tile, Index extent) const;

  /// About how many places of the grid it takes to step over so many `elements`.
  [[nodiscard]] Index places_for(Index elements) const;

  /// The elements that neighbouring slabs both need.
  [[nodiscard]] Index overlap() const;

  /// Null unless it depends on values.
  [[nodiscard]] const Runs* runs() const { return links.empty() ? nullptr : links[0].runs.get(); }

  bool operator==(const Tie&) const = default;
};

}  // namespace crunch::graph
