#pragma once

#include <optional>

#include "crunch/ragged/ragged.hpp"
#include "engine/graph/node.hpp"

namespace crunch::ops {

/// What a ragged kernel reads beside the first input, which holds the items.
struct RaggedOperands {
  /// The second input holds a vector for each item, this many elements apart.
  std::optional<Index> vector_pitch{};
  /// The last input is what beta multiplies.
  bool adds = false;
};

/// Runs the slabs of a ragged `grid` through `queue`.
[[nodiscard]] std::unique_ptr<graph::Kernel> ragged_kernel(RaggedQueue queue, const graph::Grid& grid,
                                                           const RaggedOperands& operands = {});

}  // namespace crunch::ops
