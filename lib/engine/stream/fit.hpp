#pragma once

#include "engine/graph/passes.hpp"
#include "engine/stream/slab_plan.hpp"
#include "engine/stream/source.hpp"

namespace crunch::stream {

/// Throws InputError unless the smallest slab of a pass, which takes `slab`, fits the `memory` beside the
/// chunks that it must decode. The message names the input, and its chunks if those are the cause.
void require_fit(const graph::Graph& graph, const graph::Pass& pass, const std::vector<Parts>& reads,
                 Footprint slab, Index memory);

}  // namespace crunch::stream
