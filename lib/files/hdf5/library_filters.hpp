#pragma once

#include "files/hdf5/storage.hpp"

// Lends our codecs to the library, for the data that only it can read, such as text and variable-length
// lists. A filter that the library already has stays. The caller holds the library's lock.
namespace crunch::h5 {

/// Lets the library read a dataset whose chunks have `chunk_bytes` once they are decoded.
void lend_decoders(const Storage& storage, Index chunk_bytes);

/// Adds `filters` to the properties of a new dataset. Its chunks must be written as `encode_chunk` makes
/// them.
void set_filters(Id creation, const std::vector<Filter>& filters);

}  // namespace crunch::h5
