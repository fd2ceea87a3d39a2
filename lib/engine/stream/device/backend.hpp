#pragma once

#include <fstream>
#include <limits>
#include <string>

#include "crunch/core/scalar.hpp"
#include "crunch/team/faults.hpp"

// What the stream needs that differs between back ends, and between Kokkos 3.4 and later versions.
namespace crunch::stream::backend {

#ifdef KOKKOS_ENABLE_CUDA

using PinnedSpace = Kokkos::CudaHostPinnedSpace;

/// Kokkos would abort.
inline void require_device() {
  int count = 0;
  crunch::detail::require_success(cudaGetDeviceCount(&count), "the GPU cannot be started");
  // Of several cards, Kokkos picks one. A card may be full, or be another process's alone.
  if (count == 1) crunch::detail::require_success(cudaSetDevice(0), "the GPU cannot be started");
}

inline void use_on_this_thread(const ExecutionSpace& space) {
  crunch::detail::require_success(cudaSetDevice(space.cuda_device()));
}

/// Waits for all work. After a fault, the memory is lost with the context, and Kokkos would abort if told to
/// free it.
inline bool may_free() { return cudaDeviceSynchronize() == cudaSuccess; }

inline void pin(std::byte* memory, Index bytes) {
  crunch::detail::require_success(cudaHostRegister(memory, bytes, cudaHostRegisterDefault),
                                  "memory cannot be pinned for the GPU");
}

inline void unpin(std::byte* memory) { cudaHostUnregister(memory); }

inline ExecutionSpace new_instance() {
  cudaStream_t stream{};
  crunch::detail::require_success(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return ExecutionSpace(stream);
}

inline std::string device_name() { return ExecutionSpace().cuda_device_prop().name; }

inline Index free_bytes() {
  std::size_t free = 0;
  std::size_t total = 0;
  crunch::detail::require_success(cudaMemGetInfo(&free, &total));
  return static_cast<Index>(free);
}

#else

static_assert(!on_gpu, "the stream knows CUDA and the host back ends");

using PinnedSpace = Kokkos::HostSpace;

inline void require_device() {}

inline void use_on_this_thread(const ExecutionSpace& /*space*/) {}

inline bool may_free() { return true; }

inline void pin(std::byte* /*memory*/, Index /*bytes*/) {}

inline void unpin(std::byte* /*memory*/) {}

inline ExecutionSpace new_instance() { return {}; }

inline std::string device_name() {
  std::ifstream cpus("/proc/cpuinfo");
  for (std::string line; std::getline(cpus, line);) {
    if (line.starts_with("model name")) return line.substr(line.find(':') + 2);
  }
  return "CPU";
}

inline Index free_bytes() { return std::numeric_limits<Index>::max(); }

#endif

}  // namespace crunch::stream::backend
