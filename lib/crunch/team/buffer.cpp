#include "crunch/team/buffer.hpp"

namespace crunch {
namespace {

template <class To, class From>
void copy_and_wait(const ExecutionSpace& space, void* to, const void* from, Index bytes) {
  using Unmanaged = Kokkos::MemoryTraits<Kokkos::Unmanaged>;
  Kokkos::deep_copy(space, Kokkos::View<char*, To, Unmanaged>(static_cast<char*>(to), bytes),
                    Kokkos::View<const char*, From, Unmanaged>(static_cast<const char*>(from), bytes));
  space.fence();
}

}  // namespace

void upload_bytes(const ExecutionSpace& space, void* to_device, const void* from_host, Index bytes) {
  copy_and_wait<MemorySpace, Kokkos::HostSpace>(space, to_device, from_host, bytes);
}

void download_bytes(const ExecutionSpace& space, void* to_host, const void* from_device, Index bytes) {
  copy_and_wait<Kokkos::HostSpace, MemorySpace>(space, to_host, from_device, bytes);
}

}  // namespace crunch
