#pragma once

#include "files/codecs/filter.hpp"

// The LZ4 filter. A block that would not shrink is stored as it is, which its length shows.
namespace crunch::h5 {

[[nodiscard]] Index decode_lz4(const Filter& filter, ByteView in, Room room);
[[nodiscard]] Bytes encode_lz4(const Filter& filter, ByteView in);

}  // namespace crunch::h5
