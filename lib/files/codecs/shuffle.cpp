#include "files/codecs/shuffle.hpp"

#include <algorithm>

#include "files/codecs/vectorised.hpp"

namespace crunch::h5 {
namespace {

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
void shuffle_by_width(const std::byte* in, std::byte* out, Index count, Index width) {
  switch (width) {
    case 1:
      return shuffle_as<Undo, 1>(in, out, count, width);
    case 2:
      return shuffle_as<Undo, 2>(in, out, count, width);
    case 4:
      return shuffle_as<Undo, 4>(in, out, count, width);
    case 8:
      return shuffle_as<Undo, 8>(in, out, count, width);
    case 16:
      return shuffle_as<Undo, 16>(in, out, count, width);
    default:
      return shuffle_as<Undo, 0>(in, out, count, width);
  }
}

/// Bytes that make no whole element stay at the end, as those of a checksum that was added before.
void apply_shuffle(decltype(shuffle_bytes) shuffle, Index width, ByteView in, std::byte* out) {
  const Index count = std::ssize(in) / width;
  shuffle(in.data(), out, count, width);
  std::ranges::copy(in.subspan(count * width), out + count * width);
}

}  // namespace

void shuffle_bytes(const std::byte* in, std::byte* out, Index count, Index width) {
  shuffle_by_width<false>(in, out, count, width);
}

CRUNCH_ALSO_FOR_AVX2 void unshuffle_bytes(const std::byte* in, std::byte* out, Index count, Index width) {
  shuffle_by_width<true>(in, out, count, width);
}

Index decode_shuffle(const Filter& filter, ByteView in, Room room) {
  if (filter.parameter(0) == 0) throw DamagedChunk("is shuffled, but the size of its elements is not given");
  require_room(room, in.size());
  apply_shuffle(unshuffle_bytes, filter.parameter(0), in, room.data());
  return std::ssize(in);
}

Bytes encode_shuffle(const Filter& filter, ByteView in) {
  Bytes out(in.size());
  apply_shuffle(shuffle_bytes, filter.parameter(0), in, out.data());
  return out;
}

}  // namespace crunch::h5
