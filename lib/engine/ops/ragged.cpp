#include "engine/ops/ragged.hpp"

#include "engine/graph/queue.hpp"

namespace crunch::ops {
namespace {

/// The pool holds one slab, which is large so that its size classes fill their launches.
class PooledKernel final : public graph::Kernel {
 public:
  PooledKernel(RaggedQueue queue, const Shape& offsets, const RaggedOperands& operands)
      : queue_(std::move(queue)),
        offsets_(offsets),
        pool_offsets_(mapped_offsets(offsets, [this](Index rows) { return queue_.pool_bytes(rows); })),
        longest_(most_rows(offsets, 1)),
        operands_(operands) {}

  [[nodiscard]] Index bytes(const Region& largest) const override {
    return queue_.bytes(most_rows(pool_offsets_, largest.count[0]), longest_);
  }

  void reserve(const Queue& queue, const Region& largest) override {
    queue_.reserve(queue.space, most_rows(pool_offsets_, largest.count[0]), longest_);
  }

  void run(const Queue& queue, const graph::Slab& slab) const override {
    RaggedSlab items;
    items.offsets = some_offsets(offsets_, slab.region.start[0], slab.region.count[0]);
    items.values = slab.operands[0].data;
    items.results = slab.results[0].data;
    if (operands_.adds) items.addends = slab.operands.back().data;
    if (operands_.vector_pitch) items.vectors = slab.operands[1].data;
    items.vector_pitch = operands_.vector_pitch.value_or(0);
    queue_.finish(queue.space, queue_.submit(queue.space, items));
  }

  [[nodiscard]] std::string describe() const override { return queue_.describe(); }

 private:
  /// It is empty between slabs.
  mutable RaggedQueue queue_;
  const Shape& offsets_;
  Shape pool_offsets_;
  Index longest_;
  RaggedOperands operands_;
};

}  // namespace

std::unique_ptr<graph::Kernel> ragged_kernel(RaggedQueue queue, const graph::Grid& grid,
                                             const RaggedOperands& operands) {
  return std::make_unique<PooledKernel>(std::move(queue), *grid.operands[0].offsets, operands);
}

}  // namespace crunch::ops
