#pragma once

#include "engine/graph/graph.hpp"

namespace crunch::graph {

/// A box of a grid that any plan computes, but for runs of up to `gaps` places along each axis. Those may
/// fall between two slabs, as nine places do for `y[::10]`.
struct ComputedRegion {
  Region box = whole({0});
  Shape gaps{};
};

/// One for each call. Where `needed_regions` gives a box around all that is computed, this is one within it.
/// It is empty if that depends on values.
[[nodiscard]] std::vector<ComputedRegion> computed_regions(const Graph& graph);

}  // namespace crunch::graph
