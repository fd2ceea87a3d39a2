#pragma once

#include "crunch/indexing/fault.hpp"
#include "crunch/team/buffer.hpp"
#include "engine/graph/node.hpp"
#include "engine/graph/queue.hpp"

namespace crunch::ops {

/// For a node whose `launch(space, slab, fault)` may note a bad value. It waits for each slab, and lets the
/// node `refuse(value)` before any later step takes the result.
template <class Owner>
class WatchedKernel final : public graph::Kernel {
 public:
  WatchedKernel(const Owner& owner, const char* name) : owner_(owner), name_(name) {}

  void reserve(const Queue& queue, const Region& /*largest*/) override {
    fault_ = upload(queue.space, "crunch::fault", std::vector<Fault>(1));
  }

  void run(const Queue& queue, const graph::Slab& slab) const override {
    owner_.launch(queue.space, slab, fault_.data());
    const Fault found = download(queue.space, fault_.data(), 1)[0];
    if (found.count == 0) return;
    // A session uses the kernel again.
    const Fault none;
    upload_bytes(queue.space, fault_.data(), &none, sizeof(none));
    owner_.refuse(found.value);
  }

  [[nodiscard]] std::string describe() const override { return name_; }

 private:
  const Owner& owner_;
  const char* name_;
  Buffer<Fault> fault_;
};

}  // namespace crunch::ops
