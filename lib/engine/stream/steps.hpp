#pragma once

#include "base/progress/progress.hpp"
#include "engine/graph/passes.hpp"
#include "engine/stream/device.hpp"
#include "engine/stream/slab_plan.hpp"

namespace crunch::stream {

/// The outcomes of the items that one slab has of a call, copied to the host.
struct SlabOutcomes {
  graph::CallId call = 0;
  Region region;
  std::vector<Outcome> outcomes;
};

/// Looks at the arrays of each step while they are on the device. All calls come from the thread that queues
/// kernels.
class StepObserver {
 public:
  virtual ~StepObserver() = default;

  /// The Device's earlier buffers are gone by then, and new ones last until the pass ends.
  virtual void begin_pass(const graph::Pass& /*pass*/) {}

  /// A step is about to write into this buffer. What earlier steps left there is intact until then.
  virtual void before_overwriting(const Device& /*device*/, const void* /*buffer*/) {}

  /// The step's kernel is queued, and `slab` is in the grid of its node.
  virtual void see(const Device& device, const graph::Step& step, const graph::Slab& slab) = 0;

  /// All steps of a slab have been seen. The function that it may return adds to the tally which is recorded
  /// together with that slab. That runs on another thread, before the pass ends, so that the next slab's
  /// kernels needn't wait for it.
  [[nodiscard]] virtual std::function<void(Tally&)> end_slab(const Device& /*device*/) { return {}; }
};

using StepObservers = std::vector<StepObserver*>;

/// A step whose sum runs along the summed axis of its pass.
struct CutSum {
  const graph::Binding* place;
  /// The grid of its node.
  const graph::Grid* grid;
  graph::Kernel* kernel;
};

/// Calls for which this is equal compute the same function of their operands. A node's settings leave out
/// what the function's name says, such as the direction of a transform.
[[nodiscard]] std::string work_of(const graph::Call& call);

/// The kernels of a pass, and the memory that only they touch.
class Steps {
 public:
  /// Plans each kernel. Steps that do the same to other arrays share one, with its tables. All are lent the
  /// same work space.
  Steps(const graph::Graph& graph, const graph::Pass& pass);

  [[nodiscard]] Footprint footprint(const Shape& tile) const;
  /// The part of the footprint that the kernels allocate themselves.
  [[nodiscard]] Index own_bytes(const Shape& tile) const;
  void allocate(const Device& device, const Shape& tile);

  /// Says where the next slab has an array that the pass reads or writes.
  void place(int array, std::byte* data) { arrays_[array] = data; }

  /// Queues the kernels. Returns those outcomes that are not all done.
  [[nodiscard]] std::vector<SlabOutcomes> run(const Device& device, const Region& slab,
                                              const StepObservers& observers) const;

  [[nodiscard]] std::vector<CutSum> cut_sums() const;

  /// The device bytes that carry the sums of the items of `slab` to the next one.
  [[nodiscard]] std::vector<std::span<std::byte>> carries(const Region& slab) const;

  [[nodiscard]] std::string describe() const;

 private:
  struct Planned {
    const graph::Step* step;
    /// Both are null for a step that only copies.
    const graph::Node* node;
    graph::Kernel* kernel;
  };

  struct OwnedKernel {
    /// That of each step which uses it.
    const graph::Binding* place;
    std::unique_ptr<graph::Kernel> kernel;

    [[nodiscard]] Index loan_bytes(const Shape& tile) const;
  };

  [[nodiscard]] Index outcome_bytes(const Shape& tile) const;
  [[nodiscard]] Index work_bytes(const Shape& tile) const;

  const graph::Pass& pass_;
  std::vector<OwnedKernel> kernels_;
  std::vector<Planned> steps_;
  std::vector<std::byte*> arrays_;
  std::byte* outcomes_ = nullptr;
};

}  // namespace crunch::stream
