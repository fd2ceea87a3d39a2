#pragma once

#include "files/reading/file_image.hpp"

namespace crunch::h5 {

/// What the object header of a chunked dataset says of its chunks.
struct ChunkLayout {
  ChunkLayout(const Dataset& dataset, const Image& image);

  /// It has one more axis than the dataset, for the bytes of a stored element.
  Extents chunk;
  /// Nothing if no chunk was written, or if the index is of a kind that only the library reads.
  std::optional<ChunkIndex> index;
};

}  // namespace crunch::h5
