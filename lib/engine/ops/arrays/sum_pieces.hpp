#pragma once

#include "engine/ops/operands.hpp"

// A sum whose terms are divided among runs that never meet, as core/sum_pieces.hpp describes. Share i has the
// blocks from `borders[i]` to `borders[i + 1]`, and the last block is left over. `sum` is a node for which
// `is_plain_sum` holds.
namespace crunch::ops {

[[nodiscard]] bool is_plain_sum(const graph::Node& node);

/// Where the pieces of one share lie in the array of them all, which is `[piece][item...][width]` in double.
[[nodiscard]] Region place_of_pieces(const graph::Node& sum, const Shape& borders, std::size_t share);
[[nodiscard]] Shape shape_of_pieces(const graph::Node& sum, const Shape& borders);

/// The part of the operand of `sum` that is its last block.
[[nodiscard]] Region last_block_of(const graph::Node& sum);

/// It takes the operand of `sum`, and yields the pieces of a share that isn't empty.
[[nodiscard]] NodePointer make_sum_pieces(const graph::Node& sum, const Shape& borders, std::size_t share);

/// It takes the pieces of all shares and the last block, and yields the result of `sum`, to the same bits.
[[nodiscard]] NodePointer make_joined_sum(const graph::Node& sum, const Shape& borders);

}  // namespace crunch::ops
