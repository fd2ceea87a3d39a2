#pragma once

// In a script, a NaN must reach as far in a recursive filter as it does in SciPy: to the end of its line. But
// a slab or a shard reads only the filter's memory before its outputs, and to search all samples first would
// cost every job a pass.
//
// So the filter only watches the samples that it meets, and throws if it is about to forget a NaN. The graph
// is then computed again, with that search. Outputs that stay finite have the same bits either way.
//
// SciPy's `uniform_filter` is a running sum, which never loses a NaN either. Ours watches in the same way,
// and is then followed by a recursive filter that changes nothing else.

#include <exception>

#include "engine/graph/graph.hpp"

namespace crunch::ops {

/// Whether the node is a filter that watches. The functions below must find it as a call of its own.
[[nodiscard]] bool watches_for_nan(const graph::Node& node);

/// With a search of the samples that a watching filter would never meet, as it doesn't the first
/// ones for `sosfilt(sos, x)[-1000:]`. Nothing if there are none.
[[nodiscard]] std::optional<graph::Graph> searching_unwatched_samples(const graph::Graph& graph);

/// With a search of all samples. No filter watches then.
[[nodiscard]] graph::Graph searching_all_samples(const graph::Graph& graph);

/// Whether a watching filter has thrown it, on this rank or another.
[[nodiscard]] bool asks_for_search(const std::exception& error);

}  // namespace crunch::ops
