#pragma once

#include "crunch/arrays/detail/map.hpp"
#include "crunch/arrays/detail/reducers.hpp"
#include "crunch/arrays/detail/transpose_plan.hpp"
#include "crunch/team/space.hpp"

// The kernels of a CPU, where a team is one lane with plain loops that the compiler vectorises. A build for a
// GPU has none of them.
namespace crunch::detail::arrays {

void launch_vectorised(const ExecutionSpace& space, const Map& map);

void launch_vectorised(const ExecutionSpace& space, const TransposePlan& plan, const AnyArray& from,
                       const AnyArray& to);

template <class Reducer>
void launch_vectorised(const ExecutionSpace& space, const Blocks& blocks, const typename Reducer::Value* in,
                       const Reducer& reducer);

}  // namespace crunch::detail::arrays
