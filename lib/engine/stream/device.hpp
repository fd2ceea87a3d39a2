#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "crunch/core/scalar.hpp"

namespace crunch {
class HostThreads;
struct Queue;
}  // namespace crunch

namespace crunch::stream {

/// A buffer on both sides of the bus. On a CPU, the two are one.
struct Mirrored {
  std::byte* host = nullptr;
  std::byte* device = nullptr;
};

/// The Kokkos back end, behind a header that needs no Kokkos. There is one in a process. Unless they are
/// released, its buffers last until the process ends, which frees them much faster than the driver does one
/// by one.
class Device {
 public:
  /// Starts Kokkos. Throws SystemError if the build is for a GPU and there is none. Kernels on the host take
  /// their threads from `pool`, which must outlive the Device.
  ///
  /// From here on, a kernel that faults on the GPU ends the process at once, with a message and exit code 3.
  explicit Device(HostThreads& pool);
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  ~Device();

  [[nodiscard]] static bool is_gpu();
  [[nodiscard]] static std::string backend();
  [[nodiscard]] static std::string name();
  [[nodiscard]] static Index free_bytes();

  /// Lets a Kokkos profiling tool write its results. Call it last.
  static void finish_profiling();

  [[nodiscard]] static std::byte* allocate(Index bytes);
  [[nodiscard]] static Mirrored allocate_mirrored(Index bytes);
  /// Takes back all that those two gave out, to give it out again for the same sizes. No kernel or copy may
  /// still be using it. Idle buffers are freed as far as they and those given out from now on exceed `room`.
  static void recycle_buffers(Index room);
  static void release_buffers() { recycle_buffers(0); }
  [[nodiscard]] static Index idle_bytes();

  /// A buffer that `recycle_buffers` leaves alone. It becomes idle with its last owner.
  [[nodiscard]] static std::shared_ptr<std::byte> allocate_lasting(Index bytes);

  /// For a GPU. Each direction has a queue of its own, at which threads take turns. Both wait for the copy.
  void upload(Mirrored buffer, Index bytes) const;
  void download(Mirrored buffer, Index bytes) const;

  /// The queue of all kernels, for the thread that made the Device.
  [[nodiscard]] const Queue& queue() const;
  void wait_for_kernels() const;

  /// Small copies that take their turn among the kernels. Both wait for the copy.
  void copy_in(std::byte* device, const std::byte* host, Index bytes) const;
  void copy_out(std::byte* host, const std::byte* device, Index bytes) const;

 private:
  struct Queues;
  std::unique_ptr<Queues> queues_;
};

}  // namespace crunch::stream
