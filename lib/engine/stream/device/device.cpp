#include "engine/stream/device.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <optional>

#include "crunch/core/host_threads.hpp"
#include "crunch/team/buffer.hpp"
#include "crunch/team/threads.hpp"
#include "engine/graph/queue.hpp"
#include "engine/stream/device/backend.hpp"

namespace crunch::stream {
namespace {

/// The files that a job writes are made to survive this, as they survive a kill.
[[noreturn]] void exit_after_fault(const char* message) {
  constexpr int system_failure = 3;
  // Of several threads that meet the fault, one reports it.
  static std::mutex first;
  first.lock();
  std::fprintf(stderr, "error: %s\n", message);
  std::_Exit(system_failure);
}

struct Block {
  Index bytes = 0;
  bool is_pinned = false;
  Mirrored memory{};
};

template <class Space>
std::byte* allocate_in(const char* label, Index bytes) {
  return static_cast<std::byte*>(Kokkos::kokkos_malloc<Space>(label, bytes));
}

/// The buffers that nothing uses just now.
class IdleBlocks {
 public:
  /// An idle block of this size, or else a new one.
  Block take(Index bytes, bool is_pinned) {
    const auto found = blocks_.find({bytes, is_pinned});
    Block block = found == blocks_.end() ? Block{bytes, is_pinned} : remove(found);
    set_room(room_ - bytes);
    if (block.memory.device != nullptr) return block;
    block.memory.device = allocate_in<MemorySpace>("crunch::stream::slabs", bytes);
    block.memory.host =
        is_pinned ? allocate_in<backend::PinnedSpace>("crunch::stream::pinned", bytes) : block.memory.device;
    return block;
  }

  void give_back(const Block& block) {
    blocks_.emplace(std::make_pair(block.bytes, block.is_pinned), block);
    bytes_ += block.bytes;
  }

  void set_room(Index room) {
    room_ = std::max<Index>(room, 0);
    while (bytes_ > room_) {
      const Block largest = remove(std::prev(blocks_.end()));
      Kokkos::kokkos_free<MemorySpace>(largest.memory.device);
      if (largest.is_pinned) Kokkos::kokkos_free<backend::PinnedSpace>(largest.memory.host);
    }
  }

  [[nodiscard]] Index bytes() const { return bytes_; }

 private:
  using Blocks = std::multimap<std::pair<Index, bool>, Block>;

  Block remove(Blocks::iterator place) {
    const Block block = place->second;
    blocks_.erase(place);
    bytes_ -= block.bytes;
    return block;
  }

  Blocks blocks_;
  Index bytes_ = 0;
  Index room_ = 0;
};

IdleBlocks idle_blocks;
std::vector<Block> blocks_of_pass;

/// Even an empty array gets an address.
Block take_block(Index bytes, bool is_pinned) {
  return idle_blocks.take(std::max<Index>(bytes, 1), is_pinned);
}

void start_kokkos(int threads) {
  backend::require_device();
  // Under mpirun or srun, Kokkos picks a GPU by the rank's number on its node.
  initialize_kokkos(threads);
  on_device_fault(exit_after_fault);
}

}  // namespace

struct Device::Queues {
  Queue kernels{backend::new_instance()};
  ExecutionSpace uploads = backend::new_instance();
  ExecutionSpace downloads = backend::new_instance();
  std::mutex uploading;
  std::mutex downloading;
  std::optional<UseThreads> threads;
};

Device::Device(HostThreads& pool) {
  start_kokkos(pool.threads());
  queues_ = std::make_unique<Queues>();
  queues_->threads.emplace(pool);
}

Device::~Device() = default;

bool Device::is_gpu() { return on_gpu; }

std::string Device::backend() { return ExecutionSpace::name(); }

std::string Device::name() { return backend::device_name(); }

Index Device::free_bytes() { return backend::free_bytes(); }

void Device::finish_profiling() {
  if (Kokkos::Tools::profileLibraryLoaded()) Kokkos::finalize();
}

std::byte* Device::allocate(Index bytes) {
  return blocks_of_pass.emplace_back(take_block(bytes, false)).memory.device;
}

Mirrored Device::allocate_mirrored(Index bytes) {
  return blocks_of_pass.emplace_back(take_block(bytes, on_gpu)).memory;
}

void Device::recycle_buffers(Index room) {
  for (const Block& block : blocks_of_pass) idle_blocks.give_back(block);
  blocks_of_pass.clear();
  idle_blocks.set_room(room);
}

std::shared_ptr<std::byte> Device::allocate_lasting(Index bytes) {
  const Block block = take_block(bytes, false);
  return std::shared_ptr<std::byte>(block.memory.device,
                                    [block](std::byte* /*data*/) { idle_blocks.give_back(block); });
}

Index Device::idle_bytes() { return idle_blocks.bytes(); }

void Device::upload(Mirrored buffer, Index bytes) const {
  const std::scoped_lock lock(queues_->uploading);
  upload_bytes(queues_->uploads, buffer.device, buffer.host, bytes);
}

void Device::download(Mirrored buffer, Index bytes) const {
  const std::scoped_lock lock(queues_->downloading);
  download_bytes(queues_->downloads, buffer.host, buffer.device, bytes);
}

const Queue& Device::queue() const { return queues_->kernels; }

void Device::wait_for_kernels() const { wait_for(queues_->kernels.space); }

void Device::copy_in(std::byte* device, const std::byte* host, Index bytes) const {
  upload_bytes(queue().space, device, host, bytes);
}

void Device::copy_out(std::byte* host, const std::byte* device, Index bytes) const {
  download_bytes(queue().space, host, device, bytes);
}

}  // namespace crunch::stream
