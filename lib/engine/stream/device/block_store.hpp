#pragma once

#include <algorithm>
#include <map>
#include <mutex>
#include <vector>

#include "base/sys/resources.hpp"
#include "engine/stream/device.hpp"
#include "engine/stream/device/backend.hpp"
#include "engine/stream/device/pinned_memory.hpp"

namespace crunch::stream {

/// The buffers of the Device. A GPU is slow to allocate, so within a job those that nothing uses are kept for
/// the next request of the same size.
class BlockStore {
 public:
  void begin_job() {
    const std::scoped_lock lock(mutex_);
    ++jobs_;
  }

  void end_job() {
    end_pass(0);
    const std::scoped_lock lock(mutex_);
    --jobs_;
  }

  Mirrored take_for_pass(Index bytes, bool is_pinned) {
    const std::scoped_lock lock(mutex_);
    return of_pass_.emplace_back(take(bytes, is_pinned)).memory;
  }

  void end_pass(Index room) {
    const std::scoped_lock lock(mutex_);
    for (const Block& block : of_pass_) give_back(block);
    of_pass_.clear();
    set_room(room);
  }

  std::shared_ptr<std::byte> take_lasting(Index bytes) {
    std::unique_lock lock(mutex_);
    const Block block = take(bytes, false);
    lock.unlock();
    return {block.memory.device, [this, block](std::byte* /*data*/) {
              const std::scoped_lock dropping(mutex_);
              give_back(block);
              if (jobs_ == 0) set_room(0);
            }};
  }

  [[nodiscard]] Index idle_bytes() {
    const std::scoped_lock lock(mutex_);
    return idle_bytes_;
  }

 private:
  struct Block {
    Index bytes = 0;
    bool is_pinned = false;
    Mirrored memory{};
  };
  using Blocks = std::multimap<std::pair<Index, bool>, Block>;

  /// An idle block of this size, or else a new one. Even an empty array gets an address.
  Block take(Index bytes, bool is_pinned) {
    bytes = std::max<Index>(bytes, 1);
    const auto found = idle_.find({bytes, is_pinned});
    Block block = found == idle_.end() ? Block{bytes, is_pinned} : remove(found);
    set_room(room_ - bytes);
    if (block.memory.device != nullptr) return block;
    block.memory.device =
        static_cast<std::byte*>(Kokkos::kokkos_malloc<MemorySpace>("crunch::stream::slabs", bytes));
    if (!on_gpu) sys::prefer_huge_pages(block.memory.device, bytes);
    try {
      block.memory.host = is_pinned ? pinned::allocate(bytes) : block.memory.device;
    } catch (...) {
      Kokkos::kokkos_free<MemorySpace>(block.memory.device);
      throw;
    }
    return block;
  }

  void give_back(const Block& block) {
    idle_.emplace(std::make_pair(block.bytes, block.is_pinned), block);
    idle_bytes_ += block.bytes;
  }

  void set_room(Index room) {
    room_ = std::max<Index>(room, 0);
    while (idle_bytes_ > room_) {
      const Block largest = remove(std::prev(idle_.end()));
      if (!Kokkos::is_initialized() || !backend::may_free()) continue;
      Kokkos::kokkos_free<MemorySpace>(largest.memory.device);
      if (largest.is_pinned) pinned::release(largest.memory.host, largest.bytes);
    }
  }

  Block remove(Blocks::iterator place) {
    const Block block = place->second;
    idle_.erase(place);
    idle_bytes_ -= block.bytes;
    return block;
  }

  std::mutex mutex_;
  int jobs_ = 0;
  std::vector<Block> of_pass_;
  Blocks idle_;
  Index idle_bytes_ = 0;
  /// What the idle blocks and those taken from now on may have together.
  Index room_ = 0;
};

}  // namespace crunch::stream
