#pragma once

#include <deque>
#include <optional>
#include <unordered_map>

#include "base/sys/thread_pool.hpp"
#include "engine/graph/graph.hpp"
#include "engine/stream/device.hpp"
#include "engine/stream/foreign_streams.hpp"

namespace crunch::session {

/// The device of all sessions in a process, with the plans that they may use again. It needs the Turn.
class SharedDevice {
 public:
  /// Starts it, if it isn't running with so many threads.
  [[nodiscard]] static SharedDevice& with_threads(int threads);
  /// Null if it isn't running.
  [[nodiscard]] static SharedDevice* running();
  /// Makes way for the Device of a job.
  static void close();

  explicit SharedDevice(int threads) : pool_(threads), device_(pool_) {}

  /// The caller may queue work on it, until the end of its turn.
  [[nodiscard]] const stream::Device& device() {
    is_idle_ = false;
    return device_;
  }
  [[nodiscard]] sys::ThreadPool& pool() { return pool_; }

  /// A kernel that is ready for all of `call` in one slab. Null if its work space would exceed `room`, which
  /// is also the most that all such kernels hold together. It is valid until the next one is asked for.
  /// `work` is the call's `stream::work_of`.
  [[nodiscard]] const graph::Kernel* kernel_for(const graph::Call& call, const std::string& work, Index room);
  /// Frees those kernels, if they hold more than `bytes` together.
  void forget_kernels_over(Index bytes);

  /// Says that the host has waited for all kernels. Until the next call of `device`, nothing needs an event.
  void note_idle() { is_idle_ = true; }
  /// What another library's `stream` is given from now on runs after the kernels that are queued now.
  void run_before(std::intptr_t stream) const;

  /// Drops `borrowed` memory once the kernels that are queued now have run.
  void drop_after_kernels(std::shared_ptr<std::byte> borrowed);
  void drop_what_is_due();

 private:
  struct Planned {
    std::shared_ptr<const graph::Node> node;
    std::unique_ptr<graph::Kernel> kernel;
  };

  struct Leaving {
    stream::Milestone last_use;
    std::shared_ptr<std::byte> memory;
  };

  sys::ThreadPool pool_;
  stream::Device device_;
  std::unordered_map<std::string, Planned> kernels_;
  Index kernel_bytes_ = 0;
  std::deque<Leaving> leaving_;
  bool is_idle_ = false;
};

}  // namespace crunch::session
