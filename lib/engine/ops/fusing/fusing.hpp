#pragma once

#include "engine/graph/graph.hpp"

// Passes that let one kernel do the work of several calls. None changes a bit of a result, and each looks at
// whole shapes alone. They take a graph in which every call is needed, and return such a graph.
namespace crunch::ops {

/// With one call for each `ifft(fft(x) * h)` and `irfft(rfft(x) * h)` along a last axis that may fit a team.
[[nodiscard]] graph::Graph with_circular_filters(graph::Graph graph);

/// With one call for each chain of elementwise functions, conversions and views, and the reduction after it.
[[nodiscard]] graph::Graph with_chains(graph::Graph graph);

[[nodiscard]] inline graph::Graph fused(graph::Graph graph) {
  return with_chains(with_circular_filters(std::move(graph)));
}

}  // namespace crunch::ops
