#pragma once

#include <cstdint>

#include "files/codecs/filter.hpp"

// The LZ4 filter and Bitshuffle frame a chunk alike, with big-endian numbers:
//
//     decoded bytes (8), decoded bytes of a block (4), then for each block: its stored bytes (4), and those
//     bytes
namespace crunch::h5 {

/// Takes a frame apart. Nothing that it gives lies outside the frame, whatever the lengths say.
class FrameReader {
 public:
  /// Throws DamagedChunk unless the decoded bytes fit `room`.
  FrameReader(ByteView frame, Room room) : rest_(frame) {
    const std::uint64_t claimed = next_number(8);
    require_room(room, claimed);
    decoded_bytes = static_cast<Index>(claimed);
    block_bytes = static_cast<Index>(next_number(4));
  }

  [[nodiscard]] ByteView next_block() { return next_bytes(next_number(4)); }

  /// The last `count` bytes, with which the frame must end.
  ByteView last_bytes(std::size_t count) {
    if (rest_.size() > count) throw DamagedChunk("has bytes after its last block");
    return next_bytes(count);
  }

  Index decoded_bytes = 0;
  Index block_bytes = 0;

 private:
  ByteView next_bytes(std::size_t count) {
    if (count > rest_.size()) throw DamagedChunk("is too short");
    const ByteView taken = rest_.first(count);
    rest_ = rest_.subspan(count);
    return taken;
  }

  std::uint64_t next_number(std::size_t width) {
    std::uint64_t number = 0;
    for (const std::byte digit : next_bytes(width)) number = number << 8 | std::to_integer<unsigned>(digit);
    return number;
  }

  ByteView rest_;
};

class FrameWriter {
 public:
  FrameWriter(Index decoded_bytes, Index block_bytes) {
    add_number(decoded_bytes, 8);
    add_number(block_bytes, 4);
  }

  void add_block(ByteView stored) {
    add_number(std::ssize(stored), 4);
    add_bytes(stored);
  }

  void add_bytes(ByteView bytes) { frame.insert(frame.end(), bytes.begin(), bytes.end()); }

  Bytes frame;

 private:
  void add_number(Index number, int width) {
    while (width-- > 0) frame.push_back(static_cast<std::byte>(number >> 8 * width));
  }
};

inline void require_whole_block(Index decoded_bytes, Room block) {
  if (decoded_bytes != std::ssize(block)) throw DamagedChunk("has a block that is too short");
}

}  // namespace crunch::h5
