#include "crunch/stream/device.hpp"

#include "crunch/stream/device/backend.hpp"
#include "crunch/stream/device/queue.hpp"
#include "crunch/team/buffer.hpp"

namespace crunch::stream {

struct Device::Queues {
  Queue kernels{backend::new_instance()};
  ExecutionSpace uploads = backend::new_instance();
  ExecutionSpace downloads = backend::new_instance();
};

Device::Device() {
  backend::require_device();
  if constexpr (on_gpu) {
    // Under mpirun or srun, Kokkos picks a GPU by the rank's number on its node.
    Kokkos::initialize();
  } else {
    // OpenMP would print advice on binding threads in every run, even with --quiet.
    std::string words[] = {"h5crunch", "--kokkos-disable-warnings"};
    char* arguments[] = {words[0].data(), words[1].data(), nullptr};
    int count = 2;
    Kokkos::initialize(count, arguments);
  }
  queues_ = std::make_unique<Queues>();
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
  return static_cast<std::byte*>(Kokkos::kokkos_malloc<MemorySpace>("crunch::stream::slabs", bytes));
}

Mirrored Device::allocate_mirrored(Index bytes) {
  std::byte* device = allocate(bytes);
  if (!on_gpu) return {device, device};
  return {
      static_cast<std::byte*>(Kokkos::kokkos_malloc<backend::PinnedSpace>("crunch::stream::pinned", bytes)),
      device};
}

void Device::upload(Mirrored buffer, Index bytes) const {
  upload_bytes(queues_->uploads, buffer.device, buffer.host, bytes);
}

void Device::download(Mirrored buffer, Index bytes) const {
  download_bytes(queues_->downloads, buffer.host, buffer.device, bytes);
}

const Queue& Device::queue() const { return queues_->kernels; }

void Device::wait_for_kernels() const { queues_->kernels.space.fence(); }

void Device::copy_in(std::byte* device, const std::byte* host, Index bytes) const {
  upload_bytes(queue().space, device, host, bytes);
}

void Device::copy_out(std::byte* host, const std::byte* device, Index bytes) const {
  download_bytes(queue().space, host, device, bytes);
}

}  // namespace crunch::stream
