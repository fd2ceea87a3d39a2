#include "engine/session/shared_device.hpp"

namespace crunch::session {
namespace {

/// It is not destroyed when the process ends, since the driver may be gone by then.
SharedDevice* shared_device = nullptr;

}  // namespace

SharedDevice& SharedDevice::with_threads(int threads) {
  if (shared_device != nullptr && shared_device->pool_.threads() != threads) close();
  if (shared_device == nullptr) shared_device = new SharedDevice(threads);
  return *shared_device;
}

SharedDevice* SharedDevice::running() { return shared_device; }

void SharedDevice::close() {
  const std::unique_ptr<SharedDevice> last(std::exchange(shared_device, nullptr));
  if (last) last->device_.wait_for_kernels();
}

const graph::Kernel* SharedDevice::kernel_for(const graph::Call& call, const std::string& work, Index room) {
  constexpr std::size_t most_kernels = 1024;
  if (const auto found = kernels_.find(work); found != kernels_.end()) return found->second.kernel.get();
  const Region all = call.node->grid().region();
  Planned planned{call.node, call.node->plan()};
  const Index bytes = planned.kernel->bytes(all) + std::ssize(work);
  if (bytes > room) return nullptr;
  forget_kernels_over(kernels_.size() < most_kernels ? room - bytes : 0);
  planned.kernel->reserve(device_.queue(), all);
  kernel_bytes_ += bytes;
  return kernels_.emplace(work, std::move(planned)).first->second.kernel.get();
}

void SharedDevice::forget_kernels_over(Index bytes) {
  if (kernel_bytes_ <= bytes) return;
  device_.wait_for_kernels();
  kernels_.clear();
  kernel_bytes_ = 0;
}

void SharedDevice::run_before(std::intptr_t stream) const {
  if (!is_idle_) stream::run_after_queue(stream, device_.queue());
}

void SharedDevice::drop_after_kernels(std::shared_ptr<std::byte> borrowed) {
  if (!is_idle_) leaving_.push_back({stream::Milestone(device_.queue()), std::move(borrowed)});
  drop_what_is_due();
}

void SharedDevice::drop_what_is_due() {
  // A caller that runs far ahead of the device would otherwise have all its arrays alive at once.
  constexpr std::size_t most_waiting = 4;
  for (; !leaving_.empty(); leaving_.pop_front()) {
    if (leaving_.size() > most_waiting) leaving_.front().last_use.wait();
    if (!leaving_.front().last_use.is_reached()) return;
  }
}

}  // namespace crunch::session
