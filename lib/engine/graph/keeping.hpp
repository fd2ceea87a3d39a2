#pragma once

#include "engine/graph/drafts.hpp"

namespace crunch::graph {

/// Keeps what the passes of the `outputs` need in order to have small slabs, and what they would otherwise
/// compute again and again. Returns drafts that write the outputs and the kept values, each after those that
/// it reads from. The calls of one draft don't depend on each other.
[[nodiscard]] std::vector<Draft> choose_what_to_keep(Drafter& drafter, const std::vector<CallId>& outputs);

}  // namespace crunch::graph
