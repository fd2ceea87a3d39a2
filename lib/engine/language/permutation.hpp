#pragma once

#include "engine/language/graph_builder.hpp"

// Orders of an axis that may be longer than memory. A *band* is so many neighbouring places of it, counted
// from the first, and no slab needs more than one.
namespace crunch::language {

/// A row of integers that the host has worked out.
[[nodiscard]] Array listed(Builder& builder, std::vector<Index> integers);

/// The places of a row of `keys`, which are below `bound`, in the order that sorts each band. Of an order,
/// that is its inverse.
[[nodiscard]] Array order_within_bands(const Array& keys, Index bound, Index band);

/// `take(array, order, axis)`, for an `order` that moves no place out of its band.
[[nodiscard]] Array permuted_within_bands(const Array& array, int axis, const Array& order, Index band);

/// The `runs` of an axis, one after another. None is longer than a band.
[[nodiscard]] Array joined_runs(const Array& array, int axis, const std::vector<graph::Range>& runs,
                                Index band);

}  // namespace crunch::language
