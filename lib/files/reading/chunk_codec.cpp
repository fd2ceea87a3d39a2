#include "files/reading/chunk_codec.hpp"

#include <hdf5.h>
#include <libdeflate.h>

#include <memory>

#include "crunch/core/error.hpp"

namespace crunch::h5 {
namespace {

/// A shuffled chunk holds the first bytes of all its elements, then their second bytes, and so on.
template <bool Undo, Index Width>
void shuffle_as(const std::byte* __restrict in, std::byte* __restrict out, Index count, Index any_width) {
  const Index width = Width != 0 ? Width : any_width;
  for (Index i = 0; i < count; ++i) {
#pragma GCC unroll 16
    for (Index byte = 0; byte < width; ++byte) {
      if constexpr (Undo) {
        out[i * width + byte] = in[byte * count + i];
      } else {
        out[byte * count + i] = in[i * width + byte];
      }
    }
  }
}

template <bool Undo>
void shuffle(Index width, Bytes& chunk, Bytes& spare) {
  auto* run = shuffle_as<Undo, 0>;
  if (width == 2) run = shuffle_as<Undo, 2>;
  if (width == 4) run = shuffle_as<Undo, 4>;
  if (width == 8) run = shuffle_as<Undo, 8>;
  if (width == 16) run = shuffle_as<Undo, 16>;
  spare.resize(chunk.size());
  run(chunk.data(), spare.data(), std::ssize(chunk) / width, width);
  chunk.swap(spare);
}

void inflate(Index bytes, Bytes& chunk, Bytes& spare) {
  const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> decompressor(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!decompressor) throw std::bad_alloc();
  spare.resize(bytes);
  if (libdeflate_zlib_decompress(decompressor.get(), chunk.data(), chunk.size(), spare.data(), spare.size(),
                                 nullptr) != LIBDEFLATE_SUCCESS) {
    throw InputError("is corrupt: a gzip chunk does not decompress");
  }
  chunk.swap(spare);
}

}  // namespace

bool can_decode(const Storage& storage, Index element_bytes) {
  auto filter = storage.filters.begin();
  const auto end = storage.filters.end();
  if (filter != end && filter->id == H5Z_FILTER_SHUFFLE && filter->first_parameter == element_bytes) ++filter;
  if (filter != end && filter->id == H5Z_FILTER_DEFLATE) ++filter;
  return filter == end && storage.filters_edge_chunks;
}

void decode_chunk(const std::vector<Filter>& filters, unsigned skipped, Index bytes, Bytes& chunk,
                  Bytes& spare) {
  for (auto i = std::ssize(filters) - 1; i >= 0; --i) {
    if ((skipped >> i & 1U) != 0) continue;
    if (filters[i].id == H5Z_FILTER_DEFLATE) {
      inflate(bytes, chunk, spare);
    } else {
      shuffle<true>(filters[i].first_parameter, chunk, spare);
    }
  }
  if (std::ssize(chunk) != bytes) throw InputError("is corrupt: a chunk has the wrong size");
}

void encode_chunk(Index element_bytes, int level, Bytes& chunk, Bytes& spare) {
  const std::unique_ptr<libdeflate_compressor, void (*)(libdeflate_compressor*)> compressor(
      libdeflate_alloc_compressor(level), libdeflate_free_compressor);
  if (!compressor) throw std::bad_alloc();
  shuffle<false>(element_bytes, chunk, spare);
  spare.resize(libdeflate_zlib_compress_bound(compressor.get(), chunk.size()));
  spare.resize(
      libdeflate_zlib_compress(compressor.get(), chunk.data(), chunk.size(), spare.data(), spare.size()));
  chunk.swap(spare);
}

}  // namespace crunch::h5
