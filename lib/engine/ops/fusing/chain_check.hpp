#pragma once

#include "engine/graph/fused_calls.hpp"

namespace crunch::ops {

/// `Node::verify` for a chain with this `grid`.
///
/// A reference that took the chain as a whole would have to allow for all that cancellation or a threshold
/// can make of one rounding error. So the parts run again on the device, one launch each, and each is checked
/// against its own operands, as if it weren't fused. The last is checked with the result of the fused kernel.
[[nodiscard]] graph::Deviation check_chain(const graph::Grid& grid, const graph::FusedCalls& calls,
                                           const graph::Sample& item);

}  // namespace crunch::ops
