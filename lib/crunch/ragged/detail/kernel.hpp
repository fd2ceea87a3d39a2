#pragma once

#include <algorithm>
#include <span>
#include <string>

#include "crunch/pool/detail/block.hpp"
#include "crunch/team/space.hpp"

namespace crunch {

/// An item in the pool, and its places in the arrays of its slab.
struct RaggedItem {
  Word handle;
  Index rows;
  void* result;
  const void* addend;
  const void* vector;
};

/// The items of one launch, which have one size class.
struct ItemList {
  PoolView pool;
  Index size_class;
  std::span<const RaggedItem> on_host;
  const RaggedItem* on_device;

  [[nodiscard]] Index size() const { return std::ssize(on_host); }

  /// At most `most` of them, from `first` on.
  [[nodiscard]] ItemList part(Index first, Index most) const {
    return {pool, size_class, on_host.subspan(first, std::min(most, size() - first)), on_device + first};
  }
};

/// What a RaggedQueue runs.
class RaggedKernel {
 public:
  struct Sizes {
    Index row_bytes;
    /// Of an element of the results, the addends and the vectors.
    Index element_bytes;
  };

  explicit RaggedKernel(const Sizes& sizes) : sizes_(sizes) {}
  RaggedKernel(const RaggedKernel&) = delete;
  RaggedKernel& operator=(const RaggedKernel&) = delete;
  virtual ~RaggedKernel() = default;

  [[nodiscard]] const Sizes& sizes() const { return sizes_; }

  [[nodiscard]] virtual Index result_size(Index rows) const = 0;
  /// Items of one class can share a launch. Larger classes take longer.
  [[nodiscard]] virtual Index size_class(Index rows) const = 0;

  [[nodiscard]] virtual Index work_bytes(Index pool_bytes, Index longest) const = 0;
  virtual void reserve(const ExecutionSpace& space, Index pool_bytes, Index longest) = 0;
  virtual void run(const ExecutionSpace& space, const ItemList& items) = 0;
  /// Several classes, the largest first. A kernel may run them side by side.
  virtual void run_classes(const ExecutionSpace& space, std::span<const ItemList> classes) {
    for (const ItemList& items : classes) run(space, items);
  }

  [[nodiscard]] virtual std::string describe() const = 0;

 private:
  Sizes sizes_;
};

}  // namespace crunch
