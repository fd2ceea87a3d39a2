#pragma once

#include "crunch/stream/inputs.hpp"
#include "crunch/stream/slab_plan.hpp"

// How --memory is shared between the slabs and the readers of chunks.
namespace crunch::stream {

/// Half of the node's memory, for all its ranks together.
[[nodiscard]] Index default_memory(int ranks_on_this_node);

/// The extents of the main input's chunks along the axes of the grid.
[[nodiscard]] Shape grid_grain(const Layout& layout, const Inputs& inputs);

/// `footprint` is that of the slabs alone; what the readers can't do without is added to it.
[[nodiscard]] SlabLimits slab_limits(const Layout& layout, const Inputs& inputs, Index memory, int threads,
                                     const std::function<Footprint(const Region&)>& footprint);

/// What each source may use, if the slabs leave `spare` bytes.
[[nodiscard]] h5::ReadBudget read_budget(const Inputs& inputs, Index spare, int threads);

}  // namespace crunch::stream
