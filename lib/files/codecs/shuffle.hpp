#pragma once

#include "files/codecs/filter.hpp"

// Shuffled elements are stored as all their first bytes, then all their second bytes, and so on.
namespace crunch::h5 {

/// `count` elements of `width` bytes each. `in` and `out` don't overlap.
void shuffle_bytes(const std::byte* in, std::byte* out, Index count, Index width);
void unshuffle_bytes(const std::byte* in, std::byte* out, Index count, Index width);

[[nodiscard]] Index decode_shuffle(const Filter& filter, ByteView in, Room room);
[[nodiscard]] Bytes encode_shuffle(const Filter& filter, ByteView in);

}  // namespace crunch::h5
