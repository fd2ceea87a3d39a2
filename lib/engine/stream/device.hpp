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

/// The Kokkos back end, behind a header that needs no Kokkos. A job makes one, on any thread, and its buffers
/// end with it. A process runs one job at a time, and starts Kokkos for the first.
class Device {
 public:
  /// Throws SystemError if the GPU can't be started. Kernels on the host take their threads from `pool`,
  /// which must outlive the Device.
  explicit Device(HostThreads& pool);
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  ~Device();

  /// Has a thread of its own start the GPU, for which the first Device then waits.
  static void start_early();

  /// For a program that ends with its job. It leaves the buffers to the exit, which frees them much faster
  /// than the driver does one by one. A fault on the GPU ends it at once with exit code 3, and is no
  /// SystemError.
  static void own_process();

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

  /// A buffer that `recycle_buffers` leaves alone. It becomes idle with its last owner, who may be on any
  /// thread and may outlive the Device.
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
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace crunch::stream
