#pragma once

// For the cases that have no kernel on pooled blocks: the items are laid side by side for a launcher.

#include "crunch/ragged/kernel.hpp"

namespace crunch {

/// Copies items of `bytes` each out of the pool.
void gather(const ExecutionSpace& space, const ItemList& items, Index bytes, void* dense);

/// Copies results of `bytes` each to their items' places.
void scatter(const ExecutionSpace& space, const ItemList& items, Index bytes, const void* dense);

}  // namespace crunch
