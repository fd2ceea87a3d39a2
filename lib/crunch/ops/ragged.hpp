#pragma once

#include <optional>

#include "crunch/ragged/ragged.hpp"
#include "crunch/stream/operation.hpp"

namespace crunch::ops {

/// What a ragged kernel reads beside the first input, which holds the items.
struct RaggedOperands {
  /// The second input holds a vector for each item, this many elements apart.
  std::optional<Index> vector_pitch{};
  /// The last input is what beta multiplies.
  bool adds = false;
};

/// Runs the slabs of a ragged `layout` through `queue`.
[[nodiscard]] std::unique_ptr<stream::Kernel> ragged_kernel(RaggedQueue queue, const stream::Layout& layout,
                                                            const RaggedOperands& operands = {});

}  // namespace crunch::ops
