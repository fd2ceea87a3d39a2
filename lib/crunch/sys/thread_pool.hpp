#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "crunch/core/scalar.hpp"

namespace crunch::sys {

/// The cores that this process may run on.
[[nodiscard]] int available_cores();

/// All the host threads of a run. Its owner is one of them; the others start when there is work for them.
class ThreadPool {
 public:
  explicit ThreadPool(int threads) : threads_(threads) {}
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  [[nodiscard]] int threads() const { return threads_; }

  /// Has another thread run `task`, ahead of any waiting loop. It must not throw, and `threads() > 1`.
  void post(std::function<void()> task);

  /// Calls `body(i)` for each i below `count`, on the calling thread and on any idle one. Tasks may
  /// call it. The first exception, or a stop signal, ends the loop and is rethrown.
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

}  // namespace crunch::sys
