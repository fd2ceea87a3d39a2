#pragma once

#include "crunch/graph/passes.hpp"
#include "crunch/stream/device.hpp"

namespace crunch::stream {

/// Some outcomes of a call, on the host.
struct SlabOutcomes {
  graph::CallId call = 0;
  Region region;
  std::vector<Outcome> outcomes;
};

/// The kernels of a pass, and the memory that only they touch.
class Steps {
 public:
  /// Plans each kernel.
  Steps(const graph::Graph& graph, const graph::Pass& pass);

  [[nodiscard]] Index bytes(const Shape& tile) const;
  void allocate(const Device& device, const Shape& tile);

  /// Queues the kernels. `arrays` holds the place of each array that the pass reads or writes. Returns those
  /// outcomes that are not all done.
  [[nodiscard]] std::vector<SlabOutcomes> run(const Device& device, const Region& slab,
                                              std::vector<std::byte*> arrays) const;

  /// The device bytes that carry the sums of the items of `slab` to the next one.
  [[nodiscard]] std::vector<std::span<std::byte>> carries(const Region& slab) const;

  /// Whether zeros in `array` are likely to be products that underflowed, by a sample of their factors.
  [[nodiscard]] bool has_small_factors(const Device& device, const Region& slab, int array,
                                       const std::vector<std::byte*>& arrays) const;

  [[nodiscard]] std::string describe() const;

 private:
  struct Planned {
    const graph::Step* step;
    const graph::Node* node;
    std::unique_ptr<graph::Kernel> kernel;
  };

  [[nodiscard]] Index outcome_bytes(const Shape& tile) const;

  const graph::Pass& pass_;
  std::vector<Planned> steps_;
  std::byte* outcomes_ = nullptr;
};

}  // namespace crunch::stream
