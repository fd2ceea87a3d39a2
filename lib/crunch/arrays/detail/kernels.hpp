#pragma once

#include "crunch/arrays/detail/map.hpp"
#include "crunch/arrays/detail/reducers.hpp"
#include "crunch/arrays/detail/transpose_plan.hpp"
#include "crunch/team/gpu/linked.hpp"

namespace crunch::detail::arrays {

// On a CPU, a team is one lane with plain loops that the compiler vectorises. A build for a GPU has none of
// these.
void launch_on_cpu(const ExecutionSpace& space, const Map& map);
void launch_on_cpu(const ExecutionSpace& space, const Map& map, const MapReduction& reduction);
void launch_on_cpu(const ExecutionSpace& space, const TransposePlan& plan, const AnyArray& from,
                   const AnyArray& to);
template <class Reducer>
void launch_on_cpu(const ExecutionSpace& space, const Blocks& blocks, const typename Reducer::Value* in,
                   const Reducer& reducer);

/// Without a `reduction`, the last array of `map` is its result.
CRUNCH_GPU_CODE void map_on_gpu(const ExecutionSpace& space, const Machine& machine, const Map& map,
                                const MapReduction* reduction);
CRUNCH_GPU_CODE void transpose_on_gpu(const ExecutionSpace& space, const Machine& machine,
                                      const TransposePlan& plan, const AnyArray& from, const AnyArray& to);
template <class Reducer>
CRUNCH_GPU_CODE void reduce_on_gpu(const ExecutionSpace& space, const Machine& machine, const Blocks& blocks,
                                   const typename Reducer::Value* in, const Reducer& reducer);

}  // namespace crunch::detail::arrays
