#pragma once

#include "crunch/pool/detail/upload.hpp"
#include "crunch/team/machine.hpp"

namespace crunch {

/// Device memory in blocks of one size, for items that arrive in one order and leave in another, with no
/// padding, fragmentation or allocation. The ids of the free blocks lie in a ring, between a read and a
/// write counter that only ever grow, modulo 2^32.
///
/// One host thread calls it, with any execution space instances.
class BlockPool {
 public:
  struct Held {
    Word handle;
    Index bytes;
  };

  /// `first_count` is where the counters start.
  BlockPool(const ExecutionSpace& space, Index blocks, const Machine& machine, Word first_count = 0);

  [[nodiscard]] Index free_blocks() const { return free_; }
  /// The handles of the items in the pool must differ modulo this, which is at least its blocks.
  [[nodiscard]] Index handle_count() const { return static_cast<Index>(ring_.size()); }
  [[nodiscard]] PoolView view() const {
    return {blocks_.data(), heads_.data(), static_cast<Word>(ring_.size() - 1)};
  }

  /// Queues the copy of `items` into the pool, under the handles from `first_handle` on. If there are too
  /// few free blocks it does nothing, and returns false. `items` and `payload` must outlive the copy.
  [[nodiscard]] bool admit(const ExecutionSpace& space, const Upload& items, const void* payload,
                           Word first_handle);

  /// Returns the items' blocks to the ring, after the work that is queued on `space`, and waits for that.
  void release(const ExecutionSpace& space, std::span<const Held> items);

  /// The ring's contents, after the work that is queued on `space`.
  [[nodiscard]] std::vector<Word> free_ids(const ExecutionSpace& space) const;

 private:
  Machine machine_;
  /// The host's count, which is why the device never meets an empty ring.
  Index free_;
  Buffer<Word> blocks_;
  Buffer<Word> ring_;
  Buffer<Word> heads_;
  Buffer<Word> counters_;
  /// A handle, and where among the released ids its own begin.
  Buffer<Word> releases_;
  /// Copies on these may not have read their ids from the ring yet.
  std::vector<std::shared_ptr<const ExecutionSpace>> admitting_;
};

}  // namespace crunch
