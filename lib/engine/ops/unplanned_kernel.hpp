#pragma once

#include "engine/graph/node.hpp"
#include "engine/graph/queue.hpp"

namespace crunch::ops {

/// For a node whose `launch(space, slab)` needs no plan.
template <class Owner>
class UnplannedKernel final : public graph::Kernel {
 public:
  UnplannedKernel(const Owner& owner, const char* name) : owner_(owner), name_(name) {}
  void run(const Queue& queue, const graph::Slab& slab) const override { owner_.launch(queue.space, slab); }
  [[nodiscard]] std::string describe() const override { return name_; }

 private:
  const Owner& owner_;
  const char* name_;
};

}  // namespace crunch::ops
