#pragma once

#include <cstddef>
#include <vector>

#include "files/hdf5/storage.hpp"

// The shuffle and gzip filters, outside the library so that many threads can run them.
namespace crunch::h5 {

[[nodiscard]] bool can_decode(const Storage& storage, Index element_bytes);

/// Turns the stored bytes in `chunk` into its `bytes` of elements. Filter i is left out if bit i of
/// `skipped` is set. `spare` is work space. Throws InputError if the chunk is corrupt.
void decode_chunk(const std::vector<Filter>& filters, unsigned skipped, Index bytes, Bytes& chunk,
                  Bytes& spare);

/// Shuffles `chunk`, then compresses it.
void encode_chunk(Index element_bytes, int level, Bytes& chunk, Bytes& spare);

}  // namespace crunch::h5
