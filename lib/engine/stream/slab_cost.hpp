#pragma once

#include "engine/graph/passes.hpp"

namespace crunch::stream {

/// A rough estimate of the time that a pass takes with slabs of some shape. It is only good for comparing
/// shapes. It shows the launches, and whatever neighbouring slabs both read or both compute: a slab of 4 rows
/// of a tiled product computes tiles of 128 rows, so 32 slabs repeat the same work.
class SlabCost {
 public:
  /// `extents` are those of the region to compute. `transfers` are the arrays that come from a file or go to
  /// one.
  SlabCost(const graph::Graph& graph, const graph::Pass& pass, Shape extents,
           std::vector<graph::Binding> transfers, int threads);

  [[nodiscard]] double seconds(const Shape& tile) const;

  /// What one slab takes even if it is tiny.
  [[nodiscard]] double launch_seconds() const;

  /// The time that it takes to get so much fresh memory.
  [[nodiscard]] static double allocation_seconds(Index mirrored_bytes, Index device_bytes);

  /// For each axis of the grid, the most places that a single item of any step serves.
  [[nodiscard]] Shape periods() const;

 private:
  [[nodiscard]] double step_seconds(const graph::Step& step, const Region& slab) const;

  const graph::Graph& graph_;
  const graph::Pass& pass_;
  Shape extents_;
  std::vector<graph::Binding> transfers_;
  double seconds_per_launch_;
  double seconds_per_byte_;
};

}  // namespace crunch::stream
