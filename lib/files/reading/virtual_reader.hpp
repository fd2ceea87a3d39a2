#pragma once

#include "files/reading/reader.hpp"

namespace crunch::h5 {

/// Reads each source as it would be read by itself. The library would keep them all open, use one thread, and
/// take time for every row that a mapping cuts.
[[nodiscard]] std::unique_ptr<Reader> make_virtual_reader(const Dataset& dataset,
                                                          const std::vector<Piece>& pieces,
                                                          const Hyperslab& wanted, Workspace& workspace);

}  // namespace crunch::h5
