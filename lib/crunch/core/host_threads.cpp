#include "crunch/core/host_threads.hpp"

#include <sched.h>

#include <utility>

namespace crunch {

int available_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

struct HostThreads::Loop {
  Loop(Index count, std::function<void(Index)> body) : body(std::move(body)), count(count) {}

  std::function<void(Index)> body;
  Index count;
  Index next = 0;
  Index running = 0;
  std::exception_ptr error;
  std::condition_variable finished;
};

HostThreads::~HostThreads() {
  {
    const std::scoped_lock lock(mutex_);
    closing_ = true;
  }
  work_added_.notify_all();
  for (auto& worker : workers_) worker.join();
}

void HostThreads::post(std::function<void()> task) {
  const std::scoped_lock lock(mutex_);
  add_workers(std::ssize(loops_) + 1);
  loops_.push_front(std::make_shared<Loop>(1, [task = std::move(task)](Index) { task(); }));
  work_added_.notify_one();
}

void HostThreads::for_each(Index count, std::function<void(Index)> body) {
  if (count == 0) return;
  const auto loop = std::make_shared<Loop>(count, std::move(body));
  std::unique_lock lock(mutex_);
  add_workers(count - 1);
  loops_.push_back(loop);
  if (count > 1) work_added_.notify_all();
  while (loop->next < loop->count) run_one(loop, lock);
  loop->finished.wait(lock, [&] { return loop->running == 0; });
  if (loop->error) std::rethrow_exception(std::exchange(loop->error, nullptr));
}

void HostThreads::add_workers(Index wanted) {
  for (; idle_ < wanted && std::ssize(workers_) + 1 < threads_; ++idle_) {
    workers_.emplace_back([this] { work(); });
  }
}

void HostThreads::run_one(const std::shared_ptr<Loop>& loop, std::unique_lock<std::mutex>& lock) {
  const Index i = loop->next++;
  if (loop->next == loop->count) std::erase(loops_, loop);
  ++loop->running;
  lock.unlock();
  try {
    loop->body(i);
    lock.lock();
  } catch (...) {
    lock.lock();
    if (!loop->error) loop->error = std::current_exception();
    loop->next = loop->count;
    std::erase(loops_, loop);
  }
  if (--loop->running == 0) loop->finished.notify_one();
}

void HostThreads::work() {
  std::unique_lock lock(mutex_);
  while (true) {
    work_added_.wait(lock, [&] { return closing_ || !loops_.empty(); });
    if (closing_) return;
    const auto loop = loops_.front();
    --idle_;
    run_one(loop, lock);
    ++idle_;
  }
}

}  // namespace crunch
