#pragma once

#include "files/reading/dataset.hpp"

namespace crunch::h5 {

/// Throws InputError if the part of the chunk index that leads to `wanted` disagrees with itself or with the
/// dataset. The library would take a chunk that it can't find there for one that was never written.
/// The result is null if only the library can look chunks up.
[[nodiscard]] std::shared_ptr<const ChunkIndex> sound_index(const Dataset& dataset, const Hyperslab& wanted);

}  // namespace crunch::h5
