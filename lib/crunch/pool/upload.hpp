#pragma once

#include <span>

#include "crunch/pool/block.hpp"
#include "crunch/team/buffer.hpp"

namespace crunch {

/// Where a block of an upload comes from: heads and nodes from the lists, data from the payload.
struct BlockSource {
  Index first_word;
  int words;
  BlockKind kind;
};

/// Consecutive items, cut into blocks by the host and ready on the device. The host doesn't know which
/// blocks are free, so the ids in the lists are positions in `sources`, and the handles count from zero.
///
/// The data isn't part of it: that crosses the bus as it was read, with no padding and no copy on the host.
struct Upload {
  /// Item i is the bytes from `offsets[i] * row_bytes` to `offsets[i + 1] * row_bytes` of the payload. A row
  /// is whole words.
  Upload(const ExecutionSpace& space, std::span<const Index> offsets, Index row_bytes);

  [[nodiscard]] Index blocks() const { return static_cast<Index>(sources.size()); }

  Buffer<Word> lists;
  Buffer<BlockSource> sources;
  /// Where in the ring the reserved ids begin.
  Buffer<Word> reservation;
};

}  // namespace crunch
