#pragma once

#include "crunch/graph/passes.hpp"
#include "crunch/stream/device.hpp"
#include "crunch/stream/slab_plan.hpp"

namespace crunch::stream {

/// Some outcomes of a call, on the host.
struct SlabOutcomes {
  graph::CallId call = 0;
  Region region;
  std::vector<Outcome> outcomes;
};

/// Sees the arrays of a step on the device, once its kernel is queued.
class Inspector {
 public:
  virtual ~Inspector() = default;
  virtual void inspect(const Device& device, const graph::Step& step, const graph::Slab& slab) = 0;
};

/// A step whose sum runs along the summed axis of its pass.
struct CutSum {
  const graph::Binding* place;
  /// That of its node.
  const graph::Grid* grid;
  graph::Kernel* kernel;
};

/// The kernels of a pass, and the memory that only they touch.
class Steps {
 public:
  /// Plans each kernel.
  Steps(const graph::Graph& graph, const graph::Pass& pass);

  [[nodiscard]] Footprint footprint(const Shape& tile) const;
  void allocate(const Device& device, const Shape& tile);

  /// Says where the next slab has an array that the pass reads or writes.
  void place(int array, std::byte* data) { arrays_[array] = data; }

  /// Queues the kernels. Returns those outcomes that are not all done.
  [[nodiscard]] std::vector<SlabOutcomes> run(const Device& device, const Region& slab,
                                              Inspector* inspector) const;

  [[nodiscard]] std::vector<CutSum> cut_sums() const;

  /// The device bytes that carry the sums of the items of `slab` to the next one.
  [[nodiscard]] std::vector<std::span<std::byte>> carries(const Region& slab) const;

  /// Whether zeros in `array` are likely to be products that underflowed, by a sample of their factors.
  [[nodiscard]] bool has_small_factors(const Device& device, const Region& slab, int array) const;

  [[nodiscard]] std::string describe() const;

 private:
  struct Planned {
    const graph::Step* step;
    /// Both are null for a step that only copies.
    const graph::Node* node;
    std::unique_ptr<graph::Kernel> kernel;
  };

  [[nodiscard]] Index outcome_bytes(const Shape& tile) const;

  const graph::Pass& pass_;
  std::vector<Planned> steps_;
  std::vector<std::byte*> arrays_;
  std::byte* outcomes_ = nullptr;
};

}  // namespace crunch::stream
