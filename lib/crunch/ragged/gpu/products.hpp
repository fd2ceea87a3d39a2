#pragma once

// Products of items that are read straight from their blocks.

#include "crunch/blas/gemv.hpp"
#include "crunch/blas/gram.hpp"
#include "crunch/ragged/detail/kernel.hpp"
#include "crunch/team/gpu/linked.hpp"

namespace crunch {

/// `sums` has room for a lower triangle for each block of rows, unless the items are one block.
template <class T>
CRUNCH_GPU_CODE void launch_pooled_gram(const ExecutionSpace& space, const Machine& machine,
                                        const GramOptions& options, const GramPlan& plan,
                                        const ItemList& items, Wide<T>* sums);

template <class T>
CRUNCH_GPU_CODE void launch_pooled_gemv(const ExecutionSpace& space, const Machine& machine,
                                        const GemvOptions& options, const GemvPlan& plan,
                                        const ItemList& items);

}  // namespace crunch
