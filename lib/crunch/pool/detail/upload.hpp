#pragma once

#include <span>

#include "crunch/pool/detail/block.hpp"
#include "crunch/team/buffer.hpp"

namespace crunch {

/// Where blocks of an upload come from: a head or a node from the lists, or a run of data blocks from the
/// payload. With a source for each data block, the host would take far longer than the device.
struct BlockSource {
  static constexpr int max_words = 16 * block_words;

  Index first_word;
  /// The kind, and the position of the first block in the upload.
  BlockId id;
  int words;
};

/// Consecutive items, cut into blocks by the host and ready on the device. The host doesn't know which
/// blocks are free, so the ids in the lists are positions in this upload, and the handles count from zero.
///
/// The data isn't part of it: that crosses the bus as it was read, with no padding and no copy on the host.
struct Upload {
  /// Item i is the bytes from `offsets[i] * row_bytes` to `offsets[i + 1] * row_bytes` of the payload. A row
  /// is whole words.
  Upload(const ExecutionSpace& space, std::span<const Index> offsets, Index row_bytes);

  Index blocks = 0;
  Buffer<Word> lists;
  Buffer<BlockSource> sources;
  /// Where in the ring the reserved ids begin.
  Buffer<Word> reservation;
};

}  // namespace crunch
