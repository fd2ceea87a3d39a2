#pragma once

#include "engine/graph/drafts.hpp"

namespace crunch::graph {

/// Keeps the small values beyond which no axis of a large input could be cut, in one sweep over the graph.
///
/// In `y = a @ b; b = y / norm(y)`, each element of the new b needs all of a. So y and its norm are kept, and
/// each step of such an iteration is planned without a look at those before it.
void keep_bottlenecks(Drafter& drafter);

}  // namespace crunch::graph
