#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "crunch/core/scalar.hpp"

namespace crunch {

/// The cores that this process may run on.
[[nodiscard]] int available_cores();

/// A pool of threads, for kernels and for files alike. Its owner is one of them; the others start when there
/// is work for them.
class HostThreads {
 public:
  explicit HostThreads(int threads) : threads_(threads) {}
  HostThreads(const HostThreads&) = delete;
  HostThreads& operator=(const HostThreads&) = delete;
  ~HostThreads();

  [[nodiscard]] int threads() const { return threads_; }

  /// Has another thread run `task`, ahead of any waiting loop. It must not throw, and `threads() > 1`.
  void post(std::function<void()> task);

  /// Calls `body(i)` for each i below `count`, on the calling thread and on any idle one. Tasks may
  /// call it. The first exception ends the loop and is rethrown.
  void for_each(Index count, std::function<void(Index)> body);

 private:
  struct Loop;

  void add_workers(Index wanted);
  void run_one(const std::shared_ptr<Loop>& loop, std::unique_lock<std::mutex>& lock);
  void work();

  int threads_;
  Index idle_ = 0;
  bool closing_ = false;
  std::mutex mutex_;
  std::condition_variable work_added_;
  std::deque<std::shared_ptr<Loop>> loops_;
  std::vector<std::thread> workers_;
};

}  // namespace crunch
