#pragma once

#include <memory>
#include <string>
#include <vector>

#include "crunch/core/scalar.hpp"
#include "crunch/team/machine.hpp"
#include "crunch/team/space.hpp"

namespace crunch {

class RaggedKernel;

/// Consecutive items of a ragged batch. The pointers are to device memory, in the kernel's types.
struct RaggedSlab {
  /// Item i is the rows from `offsets[i]` to `offsets[i + 1]` of `values`.
  std::vector<Index> offsets;
  const void* values = nullptr;
  /// The items' results, one after the other.
  void* results = nullptr;
  /// What beta multiplies, laid out as the results, or null.
  const void* addends = nullptr;
  /// For gemv, one vector for each item, this many elements apart.
  const void* vectors = nullptr;
  Index vector_pitch = 0;
};

/// Runs a kernel on ragged items. They arrive in slabs, wait in a block pool until their size class fills a
/// launch, and leave their results in their slab's order. An item's bits depend on that item alone.
class RaggedQueue {
 public:
  /// A slab whose block lists are on the device.
  class Packed;

  RaggedQueue(std::unique_ptr<RaggedKernel> kernel, const Machine& machine);
  RaggedQueue(RaggedQueue&&) noexcept;
  RaggedQueue& operator=(RaggedQueue&&) noexcept;
  ~RaggedQueue();

  /// The elements in the result of an item of `rows`.
  [[nodiscard]] Index result_size(Index rows) const;
  /// What such an item takes of the pool. It is never zero.
  [[nodiscard]] Index pool_bytes(Index rows) const;
  /// The most that the queue holds, on the device or on the host, for this pool and this longest item.
  [[nodiscard]] Index bytes(Index pool_bytes, Index longest) const;

  /// The pool must hold any one slab. With room for several, items wait for those of later slabs.
  void reserve(const ExecutionSpace& space, Index pool_bytes, Index longest);

  /// Copies the slab into the pool and launches the classes that are full. While the pool has no room, it
  /// finishes the oldest slab. The values are free once `space` has been fenced; the other arrays
  /// stay in use until `finish`. Returns the slab's ticket.
  Index submit(const ExecutionSpace& space, const RaggedSlab& slab);

  /// The two halves of `submit`: the host's work, and the device's.
  [[nodiscard]] std::shared_ptr<const Packed> pack(const ExecutionSpace& space, const RaggedSlab& slab) const;
  Index submit(const ExecutionSpace& space, const Packed& packed);

  /// Computes what is left of the slabs up to `ticket`, and waits for it.
  void finish(const ExecutionSpace& space, Index ticket);

  [[nodiscard]] std::string describe() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace crunch
