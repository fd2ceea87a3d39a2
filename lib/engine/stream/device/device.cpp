#include "engine/stream/device.hpp"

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

std::vector<void*> device_buffers;
std::vector<void*> pinned_buffers;

template <class Space>
std::byte* allocate_in(std::vector<void*>& buffers, const char* label, Index bytes) {
  return static_cast<std::byte*>(buffers.emplace_back(Kokkos::kokkos_malloc<Space>(label, bytes)));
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
  std::optional<UseThreads> threads;
};

Device::Device() {
  start_kokkos(available_cores());
  queues_ = std::make_unique<Queues>();
}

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
  return allocate_in<MemorySpace>(device_buffers, "crunch::stream::slabs", bytes);
}

Mirrored Device::allocate_mirrored(Index bytes) {
  std::byte* device = allocate(bytes);
  if (!on_gpu) return {device, device};
  return {allocate_in<backend::PinnedSpace>(pinned_buffers, "crunch::stream::pinned", bytes), device};
}

void Device::release_buffers() {
  for (void* buffer : std::exchange(device_buffers, {})) Kokkos::kokkos_free<MemorySpace>(buffer);
  for (void* buffer : std::exchange(pinned_buffers, {})) Kokkos::kokkos_free<backend::PinnedSpace>(buffer);
}

void Device::upload(Mirrored buffer, Index bytes) const {
  upload_bytes(queues_->uploads, buffer.device, buffer.host, bytes);
}

void Device::download(Mirrored buffer, Index bytes) const {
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
