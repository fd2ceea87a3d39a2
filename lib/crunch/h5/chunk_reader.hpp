#pragma once

#include "crunch/h5/reader.hpp"

namespace crunch::h5 {

/// The memory that decoding one chunk takes. Zero for a dataset without chunks.
[[nodiscard]] Index decode_bytes(const Dataset& dataset);

[[nodiscard]] std::unique_ptr<Reader> make_chunk_reader(const Dataset& dataset, const Wanted& wanted,
                                                        const ReadBudget& budget);

}  // namespace crunch::h5
