#pragma once

#include <span>

#include "crunch/stream/device.hpp"
#include "crunch/stream/operation.hpp"
#include "crunch/stream/slab_plan.hpp"
#include "crunch/sys/file_array.hpp"

namespace crunch::stream {

/// Takes one result from the kernel to its datasets: one, or two if it is split into its parts.
class Drain {
 public:
  /// The datasets hold the result of the region `shard` of the grid.
  Drain(Operand operand, const Region& shard, bool split);

  [[nodiscard]] int datasets() const { return split_ ? 2 : 1; }
  [[nodiscard]] Footprint footprint(const Region& slab) const;
  void allocate(const Region& largest, int depth);

  /// Says where in `file` the elements of each dataset begin.
  void attach(const sys::File& file, std::span<const Index> offsets);

  /// Where the kernel writes.
  [[nodiscard]] Array target(const Region& slab, int slot) const;

  /// Readies what the kernel wrote for the download, and returns how many of its elements are not finite.
  [[nodiscard]] Index finish(const Device& device, const Region& slab, int slot) const;
  void download(const Device& device, const Region& slab, int slot) const;
  void write(const Region& slab, int slot) const;

  /// The bytes of the file that are worth writing back after `write`.
  [[nodiscard]] std::vector<sys::ByteRange> settled(const Region& slab) const;

 private:
  [[nodiscard]] Region place(const Region& slab) const;

  Operand operand_;
  Region stored_;
  bool split_;
  std::vector<Mirrored> slots_;
  std::byte* interleaved_ = nullptr;
  std::vector<sys::FileArray> datasets_;
};

}  // namespace crunch::stream
