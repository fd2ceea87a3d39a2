#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "crunch/core/scalar.hpp"
#include "crunch/team/faults.hpp"
#include "crunch/team/space.hpp"

namespace crunch {
namespace detail {

/// Each is the memory of a View with that label.
[[nodiscard]] std::shared_ptr<void> allocate_bytes(const ExecutionSpace& space, const std::string& label,
                                                   Index bytes);
[[nodiscard]] std::shared_ptr<void> allocate_zeros(const std::string& label, Index bytes);
[[nodiscard]] std::shared_ptr<void> allocate_on_host(const std::string& label, Index bytes);

}  // namespace detail

/// An array that its copies share. Kernels take its `data()`.
template <class T>
class Buffer {
 public:
  Buffer() = default;
  /// Zeros in the memory of the execution space.
  Buffer(const std::string& label, Index count)
      : Buffer(detail::allocate_zeros(label, count * Index{sizeof(T)}), count) {}
  Buffer(std::shared_ptr<void> memory, Index count) : memory_(std::move(memory)), count_(count) {}

  [[nodiscard]] T* data() const { return static_cast<T*>(memory_.get()); }
  [[nodiscard]] std::size_t size() const { return memory_ ? count_ : 0; }

 private:
  std::shared_ptr<void> memory_;
  std::size_t count_ = 0;
};

/// Uninitialised memory of the execution space.
template <class T>
[[nodiscard]] Buffer<T> allocate(const ExecutionSpace& space, const std::string& label, Index count) {
  return {detail::allocate_bytes(space, label, count * Index{sizeof(T)}), count};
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
