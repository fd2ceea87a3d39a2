#include "crunch/team/buffer.hpp"

#include <cstring>

namespace crunch {
namespace {

/// After a fault, a GPU's memory is lost with its context, and a View's destructor would abort.
template <class Space>
bool is_lost() {
#ifdef KOKKOS_ENABLE_CUDA
  return std::is_same_v<Space, MemorySpace> && cudaDeviceSynchronize() != cudaSuccess;
#else
  return false;
#endif
}

template <class Space, class Properties>
std::shared_ptr<void> memory_of_view(const Properties& properties, Index bytes) {
  const auto* const view = new Kokkos::View<char*, Space>(properties, bytes);
  return {view->data(), [view](void* /*data*/) {
            if (!is_lost<Space>()) delete view;
          }};
}

void copy_and_wait(const ExecutionSpace& space, void* to, const void* from, Index bytes) {
#ifdef KOKKOS_ENABLE_CUDA
  detail::require_success(cudaSetDevice(space.cuda_device()));
  detail::require_success(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, space.cuda_stream()));
#else
  if (bytes > 0 && to != from) std::memcpy(to, from, bytes);
#endif
  wait_for(space);
}

}  // namespace

std::shared_ptr<void> detail::allocate_bytes(const ExecutionSpace& space, const std::string& label,
                                             Index bytes) {
  return memory_of_view<MemorySpace>(Kokkos::view_alloc(space, Kokkos::WithoutInitializing, label), bytes);
}

std::shared_ptr<void> detail::allocate_zeros(const std::string& label, Index bytes) {
  return memory_of_view<MemorySpace>(label, bytes);
}

std::shared_ptr<void> detail::allocate_on_host(const std::string& label, Index bytes) {
  return memory_of_view<Kokkos::HostSpace>(Kokkos::view_alloc(Kokkos::WithoutInitializing, label), bytes);
}

void upload_bytes(const ExecutionSpace& space, void* to_device, const void* from_host, Index bytes) {
  copy_and_wait(space, to_device, from_host, bytes);
}

void download_bytes(const ExecutionSpace& space, void* to_host, const void* from_device, Index bytes) {
  copy_and_wait(space, to_host, from_device, bytes);
}

}  // namespace crunch
