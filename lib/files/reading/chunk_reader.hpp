#pragma once

#include <algorithm>

#include "files/reading/reader.hpp"

namespace crunch::h5 {

/// For the largest chunk of a dataset or of its pieces. Zero if there are no chunks.
struct ChunkNeeds {
  /// Once it is decoded.
  Index chunk_bytes = 0;
  /// While it is being decoded.
  Index decode_bytes = 0;

  void include(const ChunkNeeds& other) {
    chunk_bytes = std::max(chunk_bytes, other.chunk_bytes);
    decode_bytes = std::max(decode_bytes, other.decode_bytes);
  }
};

[[nodiscard]] ChunkNeeds chunk_needs(const Dataset& dataset, const StoredType& type);

[[nodiscard]] std::unique_ptr<Reader> make_chunk_reader(const Dataset& dataset, const Hyperslab& wanted,
                                                        Workspace& workspace);

}  // namespace crunch::h5
