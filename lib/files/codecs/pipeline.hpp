#pragma once

#include <array>
#include <memory>
#include <optional>

#include "files/codecs/filter.hpp"

namespace crunch::h5 {

/// In the order in which they were applied. Bit i of a chunk's `skipped` says that it was spared filter i.
using Filters = std::span<const Filter>;

struct Codec {
  int id;
  const char* name;
  Index (*decode)(const Filter&, ByteView, Room);
  /// Null unless results can be written with it.
  Bytes (*encode)(const Filter&, ByteView);
};

/// Null for a filter that is left to the library or a plugin. The checksum is none, since it moves no data.
[[nodiscard]] const Codec* codec_of(int id);

[[nodiscard]] bool can_decode(Filters filters);

/// What a chunk of `bytes` has after `filters`. Nothing if that depends on its values.
[[nodiscard]] std::optional<Index> filtered_bytes(Filters filters, unsigned skipped, Index bytes);

/// No filters make more of a chunk than this. Blocks of one byte, each with its length, come nearest.
[[nodiscard]] constexpr Index most_filtered_bytes(Index bytes) { return 8 * bytes + 4096; }

/// Two buffers that the steps of decoding write in turn. They only grow, since fresh memory is slow to touch.
class DecodingBuffers {
 public:
  /// It doesn't overlap `input`, and ends the life of any other view of the buffers.
  [[nodiscard]] Room room_beside(ByteView input, Index bytes);

 private:
  struct Buffer {
    std::unique_ptr<std::byte[]> data;
    Index bytes = 0;
  };

  std::array<Buffer, 2> buffers_;
};

/// The `bytes` of a chunk that is `stored` so. They are at `out` unless that is null, and else in `buffers`
/// or in `stored`. Throws DamagedChunk.
ByteView decode_chunk(Filters filters, unsigned skipped, ByteView stored, Index bytes,
                      DecodingBuffers& buffers, std::byte* out = nullptr);

[[nodiscard]] Bytes encode_chunk(Filters filters, Bytes chunk);

}  // namespace crunch::h5
