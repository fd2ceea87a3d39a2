#include "files/codecs/bitshuffle.hpp"

#include <algorithm>
#include <memory>

#include "files/codecs/bit_planes.hpp"
#include "files/codecs/compressors.hpp"
#include "files/codecs/frames.hpp"

namespace crunch::h5 {
namespace {

/// How a chunk is divided. Every block has a multiple of 8 elements, and only the last may be shorter than
/// the others. Up to 7 elements are left over, and are stored as they are.
struct BitshuffleBlocks {
  /// `block_elements` of zero stands for about 8 KiB.
  BitshuffleBlocks(Index chunk_bytes, Index element_bytes, Index block_elements) {
    if (chunk_bytes % element_bytes != 0) throw DamagedChunk("ends within an element");
    if (block_elements % 8 != 0) throw DamagedChunk("has blocks that are no multiple of 8 elements");
    if (block_elements == 0) block_elements = std::max<Index>(128, 8192 / element_bytes / 8 * 8);
    left_over = chunk_bytes % (8 * element_bytes);
    end = chunk_bytes - left_over;
    bytes = std::min(block_elements, end / element_bytes) * element_bytes;
  }

  [[nodiscard]] Index bytes_at(Index start) const { return std::min(bytes, end - start); }

  Index bytes = 0;
  Index end = 0;
  Index left_over = 0;
};

Index decode_plain_planes(const Filter& filter, Index element_bytes, ByteView in, Room room) {
  require_room(room, in.size());
  const BitshuffleBlocks blocks(std::ssize(in), element_bytes, filter.parameter(3));
  BitPlanes transposer(element_bytes);
  for (Index start = 0; start < blocks.end; start += blocks.bytes)
    transposer.to_elements(in.subspan(start, blocks.bytes_at(start)), &room[start]);
  std::ranges::copy(in.subspan(blocks.end), room.begin() + blocks.end);
  return std::ssize(in);
}

/// The place of a block then arrives in the second cache while the block is being decompressed.
void prefetch_lines(ByteView place) {
  constexpr std::size_t line_bytes = 64;
  constexpr std::size_t most_bytes = 128 << 10;
  for (std::size_t at = 0; at < std::min(place.size(), most_bytes); at += line_bytes)
    __builtin_prefetch(&place[at], 0, 2);
}

/// The size of a block is the frame's here, whatever the parameters say.
Index decode_compressed_planes(const Filter& filter, Index element_bytes, ByteView in, Room room) {
  const auto decompress = compressor_of(filter) == BitshuffleCompressor::lz4 ? decode_lz4_block : decode_zstd;
  FrameReader frame(in, room);
  const BitshuffleBlocks blocks(frame.decoded_bytes, element_bytes, frame.block_bytes / element_bytes);
  const auto buffer = std::make_unique_for_overwrite<std::byte[]>(blocks.bytes);
  BitPlanes transposer(element_bytes);
  for (Index start = 0; start < blocks.end; start += blocks.bytes) {
    const Room planes(buffer.get(), blocks.bytes_at(start));
    prefetch_lines(room.subspan(start, planes.size()));
    require_whole_block(decompress(filter, frame.next_block(), planes), planes);
    transposer.to_elements(planes, &room[start]);
  }
  std::ranges::copy(frame.last_bytes(blocks.left_over), room.begin() + blocks.end);
  return frame.decoded_bytes;
}

}  // namespace

Index decode_bitshuffle(const Filter& filter, ByteView in, Room room) {
  const Index element_bytes = filter.parameter(2);
  if (element_bytes == 0) throw DamagedChunk("is bitshuffled, but the size of its elements is not given");
  switch (compressor_of(filter)) {
    case BitshuffleCompressor::none:
      return decode_plain_planes(filter, element_bytes, in, room);
    case BitshuffleCompressor::lz4:
    case BitshuffleCompressor::zstd:
      return decode_compressed_planes(filter, element_bytes, in, room);
  }
  throw DamagedChunk("has a compressor that Bitshuffle does not define");
}

Bytes encode_bitshuffle(const Filter& filter, ByteView in) {
  const Index element_bytes = filter.parameter(2);
  const BitshuffleBlocks blocks(std::ssize(in), element_bytes, filter.parameter(3));
  FrameWriter writer(std::ssize(in), blocks.bytes);
  BitPlanes transposer(element_bytes);
  Bytes planes;
  for (Index start = 0; start < blocks.end; start += blocks.bytes) {
    planes.resize(blocks.bytes_at(start));
    transposer.from_elements(in.subspan(start, planes.size()), planes.data());
    writer.add_block(encode_lz4_block(planes));
  }
  writer.add_bytes(in.subspan(blocks.end));
  return std::move(writer.frame);
}

}  // namespace crunch::h5
