#pragma once

#include "files/codecs/filter.hpp"

// Bitshuffle (Masui et al. 2015, arXiv:1503.00638) transposes the bits of each block of elements, and may
// then compress the block. Its parameters are two numbers of its version, the bytes of an element, the
// elements of a block or 0, and the compressor.
namespace crunch::h5 {

enum class BitshuffleCompressor : unsigned { none = 0, lz4 = 2, zstd = 3 };

[[nodiscard]] inline BitshuffleCompressor compressor_of(const Filter& bitshuffle) {
  return static_cast<BitshuffleCompressor>(bitshuffle.parameter(4));
}

[[nodiscard]] Index decode_bitshuffle(const Filter& filter, ByteView in, Room room);

/// Only with LZ4.
[[nodiscard]] Bytes encode_bitshuffle(const Filter& filter, ByteView in);

}  // namespace crunch::h5
