#pragma once

#include <string>
#include <vector>

#include "crunch/core/scalar.hpp"
#include "crunch/team/faults.hpp"
#include "crunch/team/space.hpp"

namespace crunch {

template <class T>
using Buffer = Kokkos::View<T*, MemorySpace>;

/// Uninitialised memory of the execution space.
template <class T>
[[nodiscard]] Buffer<T> allocate(const ExecutionSpace& space, const std::string& label, Index count) {
  return Buffer<T>(Kokkos::view_alloc(space, Kokkos::WithoutInitializing, label), count);
}

/// These two copy between the host and the execution space, and wait for it.
void upload_bytes(const ExecutionSpace& space, void* to_device, const void* from_host, Index bytes);
void download_bytes(const ExecutionSpace& space, void* to_host, const void* from_device, Index bytes);

template <class T>
[[nodiscard]] Buffer<T> upload(const ExecutionSpace& space, const std::string& label,
                               const std::vector<T>& values) {
  Buffer<T> buffer = allocate<T>(space, label, std::ssize(values));
  upload_bytes(space, buffer.data(), values.data(), std::ssize(values) * Index{sizeof(T)});
  return buffer;
}

template <class T>
[[nodiscard]] std::vector<T> download(const ExecutionSpace& space, const T* data, Index count) {
  std::vector<T> values(count);
  download_bytes(space, values.data(), data, count * Index{sizeof(T)});
  return values;
}

}  // namespace crunch
