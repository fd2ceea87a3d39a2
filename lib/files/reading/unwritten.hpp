#pragma once

#include <functional>

#include "files/hdf5/hyperslabs.hpp"
#include "files/reading/dataset.hpp"

// The elements of a dataset that nothing was ever written to: chunks that an aborted run did not reach,
// contiguous storage that was never allocated, and places of a virtual dataset that no source is mapped to.
// The library reads them all as the fill value. The caller holds its lock.
namespace crunch::h5 {

/// Gives the identifier of a dataset, which may have to be opened for that.
using OpenDataset = std::function<Id(const Dataset&)>;

/// For `Dataset::has_unwritten`. The dataset is open, and that flag of its pieces is set already.
[[nodiscard]] bool finds_unwritten(const Dataset& dataset, const Hyperslab& wanted);

[[nodiscard]] bool meets_unwritten(const Dataset& dataset, const Hyperslab& hyperslab,
                                   const OpenDataset& open);

/// Call it before the library reads a hyperslab. See `Dataset::unwritten_chunks_read`.
void note_unwritten(const Dataset& dataset, Id id, const Hyperslab& hyperslab);

/// Whether `mark_unwritten` can tell where they are. It can't in a virtual dataset that the library reads.
[[nodiscard]] bool can_mark_unwritten(const Dataset& dataset);

/// The request is for one byte for each element. Those that were never written are set to 1.
void mark_unwritten(const Dataset& dataset, const Request& mask, const OpenDataset& open);

}  // namespace crunch::h5
