#include "crunch/team/buffer.hpp"

#include <cstring>

namespace crunch {
namespace {

template <class To, class From>
void copy_and_wait(const ExecutionSpace& space, void* to, const void* from, Index bytes) {
#ifdef KOKKOS_ENABLE_CUDA
  detail::require_success(cudaSetDevice(space.cuda_device()));
  detail::require_success(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, space.cuda_stream()));
#else
  if constexpr (on_gpu) {
    using Unmanaged = Kokkos::MemoryTraits<Kokkos::Unmanaged>;
    Kokkos::deep_copy(space, Kokkos::View<char*, To, Unmanaged>(static_cast<char*>(to), bytes),
                      Kokkos::View<const char*, From, Unmanaged>(static_cast<const char*>(from), bytes));
  } else if (bytes > 0 && to != from) {
    std::memcpy(to, from, bytes);
  }
#endif
  wait_for(space);
}

}  // namespace

void upload_bytes(const ExecutionSpace& space, void* to_device, const void* from_host, Index bytes) {
  copy_and_wait<MemorySpace, Kokkos::HostSpace>(space, to_device, from_host, bytes);
}

void download_bytes(const ExecutionSpace& space, void* to_host, const void* from_device, Index bytes) {
  copy_and_wait<Kokkos::HostSpace, MemorySpace>(space, to_host, from_device, bytes);
}

}  // namespace crunch
