#pragma once

#include "crunch/stream/job.hpp"

namespace crunch::stream {

/// The datasets that hold the region `shard` of the grid: those of each result in order, then the scales.
[[nodiscard]] std::vector<h5::ResultArray> result_arrays(const Layout& layout, const Region& shard,
                                                         const Inputs& inputs, const JobOptions& options);

/// Fills the last of the `arrays` of `output`, which no kernel writes.
void write_scales(const Layout& layout, const Region& shard, std::size_t arrays, const Output& output);

}  // namespace crunch::stream
