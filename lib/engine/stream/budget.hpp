#pragma once

#include "engine/stream/slab_plan.hpp"
#include "engine/stream/source.hpp"

// How --memory is divided between the slabs and the readers of chunks. `reads` holds the sources of each
// operand of the grid, and none for one that is on the device already.
namespace crunch::stream {

/// The extents of the main operand's chunks along the axes of the grid.
[[nodiscard]] Shape grid_grain(const graph::Grid& grid, const std::vector<Parts>& reads);

/// What the readers can't do without, beyond their allowance.
[[nodiscard]] Index least_decoding_bytes(const std::vector<Parts>& reads);

/// `writes` are the results that go to a file. `footprint` is that of the slabs alone; what the readers can't
/// do without is added to it.
[[nodiscard]] SlabLimits slab_limits(const graph::Grid& grid, const std::vector<Parts>& reads,
                                     const std::vector<graph::Binding>& writes, Index memory, int threads,
                                     const std::function<Footprint(const Shape&)>& footprint);

/// What each source may use, if the slabs leave `spare` bytes.
[[nodiscard]] sys::ReadBudget read_budget(const std::vector<Parts>& reads, Index spare, int threads);

/// Tells each source what the slabs of `region` will read of it.
void expect_reads(const graph::Grid& grid, const std::vector<Parts>& reads, const Region& region,
                  const sys::ReadBudget& budget);

}  // namespace crunch::stream
