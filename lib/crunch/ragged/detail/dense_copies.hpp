#pragma once

// For the cases that have no kernel on pooled blocks: the items are laid side by side for a launcher.

#include <functional>

#include "crunch/ragged/detail/kernel.hpp"
#include "crunch/team/buffer.hpp"
#include "crunch/team/machine.hpp"

namespace crunch {

/// Copies items of `bytes` each out of the pool.
void gather(const ExecutionSpace& space, const ItemList& items, Index bytes, void* dense);

/// Copies results of `bytes` each to their items' places.
void scatter(const ExecutionSpace& space, const ItemList& items, Index bytes, const void* dense);

/// Room for items in one piece. Each host thread has an equal part of it, and takes the items that fit there.
/// A longer item gets all the room, and its own launches use all the threads.
class DenseRoom {
 public:
  DenseRoom() = default;
  DenseRoom(Index pool_bytes, Index longest_bytes, const Machine& machine);

  [[nodiscard]] Index bytes() const { return bytes_; }
  [[nodiscard]] Index thread_bytes() const { return bytes_ / threads_ / alignment * alignment; }
  void reserve(const ExecutionSpace& space);

  /// Calls `body(item, values)` for each item, from any thread. The values stay for the work that it queues.
  void for_each(const ExecutionSpace& space, const ItemList& items, Index row_bytes,
                const std::function<void(const RaggedItem&, const void*)>& body) const;

 private:
  static constexpr Index alignment = 64;

  int threads_ = 1;
  Index bytes_ = 0;
  Buffer<std::byte> room_;
};

}  // namespace crunch
