#pragma once

#include <vector>

#include "crunch/core/indexing.hpp"

namespace crunch {

/// A rectangular part of an array.
struct Region {
  Shape start;
  Shape count;

  [[nodiscard]] Index size() const { return element_count(count); }

  /// The place in the array of `inner`, whose coordinates count from this region's start.
  [[nodiscard]] Region part(const Region& inner) const;

  /// This region, in coordinates that count from the start of `outer`.
  [[nodiscard]] Region within(const Region& outer) const;

  bool operator==(const Region&) const = default;
};

[[nodiscard]] Region whole(const Shape& shape);

/// Every `step`-th element of an array, `count` times along each axis.
struct Hyperslab {
  Shape start;
  Shape count;
  Shape step;

  /// The elements that `region` names, where the hyperslab is seen as an array of its own.
  [[nodiscard]] Hyperslab part(const Region& region) const;
};

[[nodiscard]] Hyperslab select(const Region& region);

/// A region cut into tiles, which are numbered in row-major order. Those at its far edges are smaller.
class Partition {
 public:
  Partition(Region region, Shape tile);

  [[nodiscard]] Index size() const { return element_count(grid_); }
  [[nodiscard]] Region operator[](Index number) const;

  /// A few regions, in order, that cover exactly the tiles from `number` on.
  [[nodiscard]] std::vector<Region> from(Index number) const;

 private:
  Region region_;
  Shape tile_;
  Shape grid_;
};

/// The largest tile of at most `elements` that is one unbroken run of a row-major array.
[[nodiscard]] Shape run_tile(const Shape& shape, Index elements);

}  // namespace crunch
