#pragma once

#include "engine/language/graph_builder.hpp"

namespace crunch::language {

/// A row of integers that the host has worked out.
[[nodiscard]] Array listed(Builder& builder, std::vector<Index> integers);

/// `take(array, order, axis)`, where the `order` names each place once. No slab needs more than a `band` of
/// places.
///
/// An order that moves no place out of its band takes one pass. Any other takes three: each band is sorted by
/// where its places go, each band then collects its one run from every other, and last it puts those into
/// their order.
[[nodiscard]] Array permuted(const Array& array, int axis, std::vector<Index> order, Index band);

}  // namespace crunch::language
