#pragma once

#include "files/codecs/filter.hpp"

// The calls of the compression libraries. A decoder takes one whole stream, and throws DamagedChunk if that
// is not valid, or would not fit its room.
namespace crunch::h5 {

[[nodiscard]] Index decode_gzip(const Filter& filter, ByteView in, Room room);
[[nodiscard]] Index decode_zstd(const Filter& filter, ByteView in, Room room);
[[nodiscard]] Index decode_blosc(const Filter& filter, ByteView in, Room room);
[[nodiscard]] Index decode_lzf(const Filter& filter, ByteView in, Room room);
/// One block, without the lengths that the LZ4 filter and Bitshuffle put around it.
[[nodiscard]] Index decode_lz4_block(const Filter& filter, ByteView in, Room room);

/// The level is the filter's first parameter.
[[nodiscard]] Bytes encode_gzip(const Filter& filter, ByteView in);
[[nodiscard]] Bytes encode_zstd(const Filter& filter, ByteView in);
[[nodiscard]] Bytes encode_lz4_block(ByteView in);

}  // namespace crunch::h5
