#pragma once

#include <optional>

#include "crunch/stream/convert.hpp"
#include "crunch/stream/inputs.hpp"
#include "crunch/stream/operation.hpp"
#include "crunch/stream/slab_plan.hpp"

namespace crunch::stream {

/// Takes one input from its file to the kernel. It crosses the bus as it is stored, and is widened on the
/// device. An operand that is the same from one slab to the next, as a broadcast one is, stays where it is.
class Feed {
 public:
  Feed(Input input, Operand operand);

  [[nodiscard]] Footprint footprint(const Region& slab) const;
  [[nodiscard]] Index stored_bytes(const Region& slab) const;
  void allocate(const Region& largest, int depth);

  void read(const Region& slab, int slot, sys::ThreadPool& pool);
  void upload(const Device& device, int slot) const;
  [[nodiscard]] Array widen(const Device& device, const Region& slab, int slot);

  /// The gaps in the slab that was widened last, unless an earlier slab of the grid had the same ones.
  [[nodiscard]] Index new_gaps(const Region& slab) const;

 private:
  struct Slot {
    /// One for each source.
    std::vector<Mirrored> buffers;
    std::optional<Region> holds;
    bool is_fresh = false;
  };

  /// The stored elements of `part` that the slab before it has too.
  [[nodiscard]] Repeated repeated(const Region& part, Index stored_per_element) const;

  Input input_;
  Operand operand_;
  bool needs_widening_;
  std::vector<Slot> slots_;
  std::byte* widened_ = nullptr;
  std::optional<Region> widened_part_;
  Index gaps_ = 0;
};

}  // namespace crunch::stream
