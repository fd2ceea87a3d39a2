#include "files/codecs/lz4_blocks.hpp"

#include <algorithm>

#include "files/codecs/compressors.hpp"
#include "files/codecs/frames.hpp"

namespace crunch::h5 {

Index decode_lz4(const Filter& filter, ByteView in, Room room) {
  FrameReader frame(in, room);
  if (frame.block_bytes == 0) throw DamagedChunk("has blocks of no bytes");
  for (Index done = 0; done < frame.decoded_bytes; done += frame.block_bytes) {
    const Room block = room.subspan(done, std::min(frame.block_bytes, frame.decoded_bytes - done));
    const ByteView stored = frame.next_block();
    if (stored.size() == block.size()) {
      std::ranges::copy(stored, block.begin());
    } else {
      require_whole_block(decode_lz4_block(filter, stored, block), block);
    }
  }
  frame.last_bytes(0);
  return frame.decoded_bytes;
}

Bytes encode_lz4(const Filter& /*filter*/, ByteView in) {
  FrameWriter writer(std::ssize(in), std::ssize(in));
  const Bytes stored = encode_lz4_block(in);
  writer.add_block(stored.size() < in.size() ? stored : in);
  return std::move(writer.frame);
}

}  // namespace crunch::h5
