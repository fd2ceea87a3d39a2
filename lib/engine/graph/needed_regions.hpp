#pragma once

#include <map>

#include "engine/graph/graph.hpp"

namespace crunch::graph {

/// For each call, the least box of its grid that holds all that the outputs need of it. For `fft(x)[3]`, that
/// is row 3 of the transform. It is empty if they need nothing. For the calls of outputs, `shard` may name
/// the regions that are wanted, in place of all.
[[nodiscard]] std::vector<Region> needed_regions(const Graph& graph,
                                                 const std::map<CallId, Region>& shard = {});

}  // namespace crunch::graph
