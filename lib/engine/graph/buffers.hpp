#pragma once

#include "engine/graph/passes.hpp"

namespace crunch::graph {

/// Fills in the `buffers` of a pass that has its steps.
void assign_buffers(Pass& pass);

}  // namespace crunch::graph
