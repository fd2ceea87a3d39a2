#pragma once

#include "engine/stream/slab_cost.hpp"
#include "engine/stream/slab_plan.hpp"

namespace crunch::stream {

/// `plan_slabs` thinks only of reading and writing. If its `plan` loses much time to launches, or to work
/// that slabs repeat, this returns larger or squarer slabs within the same limits. Otherwise it returns
/// `plan`.
[[nodiscard]] SlabPlan without_waste(const SlabPlan& plan, const graph::Grid& grid, const Shape& extents,
                                     const SlabLimits& limits, const SlabCost& cost);

}  // namespace crunch::stream
