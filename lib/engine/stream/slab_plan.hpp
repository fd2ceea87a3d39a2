#pragma once

#include <functional>

#include "engine/graph/grid.hpp"

namespace crunch::stream {

/// The memory that slabs of some shape take.
struct Footprint {
  /// For each slab in flight.
  Index per_slab = 0;
  /// Needed once for all slabs: work space, tables, and the buffers that only the kernels touch.
  Index shared = 0;
  /// Also needed once: the arrays between one kernel and the next.
  Index between = 0;

  Footprint& operator+=(const Footprint& other) {
    per_slab += other.per_slab;
    shared += other.shared;
    between += other.between;
    return *this;
  }
  [[nodiscard]] Index total(int depth) const { return depth * per_slab + shared + between; }
};

struct SlabLimits {
  Index memory = 0;
  /// A slab of this size is large enough to hide its overheads.
  Index target_bytes = 0;
  /// The most slabs that can usefully be in flight.
  int depth = 1;
  /// The extents of the main operand's chunks along the axes of the grid.
  Shape grain;
  /// The arrays that lie in one piece in a file, where each run of a slab costs a system call.
  std::vector<graph::Binding> contiguous;
  std::function<Footprint(const Shape& tile)> footprint;
};

struct SlabPlan {
  Shape tile;
  /// The number of slabs in flight.
  int depth = 1;
};

/// The number of unbroken runs in which a slab's part of `operand` lies.
[[nodiscard]] Index runs_of(const graph::Binding& operand, const Shape& tile);

/// One item and one block of its sum, in a region of the grid with these `extents`.
[[nodiscard]] Shape smallest_tile(const graph::Grid& grid, const Shape& extents);

/// Chooses the slabs for a region of the grid with these `extents`, none of them zero. The smallest tile must
/// fit the memory.
[[nodiscard]] SlabPlan plan_slabs(const graph::Grid& grid, const Shape& extents, const SlabLimits& limits);

}  // namespace crunch::stream
