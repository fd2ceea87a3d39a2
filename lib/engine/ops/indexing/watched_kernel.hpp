#pragma once

#include "crunch/indexing/fault.hpp"
#include "crunch/team/buffer.hpp"
#include "engine/graph/node.hpp"
#include "engine/graph/queue.hpp"

namespace crunch::ops {

/// A Fault on the device, and the host's look at it.
class FaultWatch {
 public:
  void reserve(const ExecutionSpace& space) {
    fault_ = upload(space, "crunch::fault", std::vector<Fault>(1));
  }

  /// Null before `reserve`.
  [[nodiscard]] Fault* fault() const { return fault_.data(); }

  /// Waits for the queued kernels, and gives the value that they have noted. It clears that, since a session
  /// uses a kernel again.
  [[nodiscard]] std::optional<Index> noted(const ExecutionSpace& space) const {
    const Fault found = download(space, fault(), 1)[0];
    if (found.count == 0) return std::nullopt;
    const Fault none;
    upload_bytes(space, fault(), &none, sizeof(none));
    return found.value;
  }

 private:
  Buffer<Fault> fault_;
};

/// For a node whose `launch(space, slab, fault)` may note a bad value. It waits for each slab, and lets the
/// node `refuse(value)` before any later step takes the result.
template <class Owner>
class WatchedKernel final : public graph::Kernel {
 public:
  WatchedKernel(const Owner& owner, const char* name) : owner_(owner), name_(name) {}

  void reserve(const Queue& queue, const Region& /*largest*/) override { watch_.reserve(queue.space); }

  void run(const Queue& queue, const graph::Slab& slab) const override {
    owner_.launch(queue.space, slab, watch_.fault());
    if (const std::optional<Index> bad = watch_.noted(queue.space)) owner_.refuse(*bad);
  }

  [[nodiscard]] std::string describe() const override { return name_; }

 private:
  const Owner& owner_;
  const char* name_;
  FaultWatch watch_;
};

}  // namespace crunch::ops
