#pragma once

#include <optional>

#include "engine/graph/node.hpp"
#include "engine/stream/bus_buffer.hpp"
#include "engine/stream/convert.hpp"
#include "engine/stream/resident.hpp"
#include "engine/stream/slab_plan.hpp"
#include "engine/stream/source.hpp"

namespace crunch::stream {

/// Takes one operand of a pass from its sources to the kernels. It crosses the bus as it is stored, and is
/// widened on the device. An operand that is the same from one slab to the next, as a broadcast one is, stays
/// where it is.
class Feed {
 public:
  Feed(Parts parts, graph::Binding binding);

  /// Takes the operand from `resident`, and no longer from its sources.
  void read_from(const Resident* resident) { resident_ = resident; }
  /// Stores all that it reads in `copy` too.
  void fill(Resident* copy) { copy_ = copy; }

  [[nodiscard]] Footprint footprint(const Shape& tile) const;
  void allocate(const Shape& tile, int depth);

  void read(const Device& device, const Region& slab, int slot, sys::ThreadPool& pool);
  void upload(const Device& device, int slot) const;

  /// Where the kernels find the slab's part, in its working type, once the work that this queues is done.
  [[nodiscard]] std::byte* deliver(const Device& device, const Region& slab, int slot);

  /// The gaps in the slab that was delivered last, unless an earlier slab of the grid had the same ones.
  [[nodiscard]] Index new_gaps(const Region& slab) const;

 private:
  struct Slot {
    /// One for each source.
    std::vector<BusBuffer> buffers;
    std::optional<Region> holds;
    bool is_fresh = false;
  };

  void widen(const Device& device, const Region& slab, const Region& part, int slot);

  /// The stored elements of the slab's `part` that earlier slabs had too.
  [[nodiscard]] Repeated repeated(const Region& slab, const Region& part, Index stored_per_element) const;

  Parts parts_;
  graph::Binding binding_;
  bool needs_widening_;
  std::vector<Slot> slots_;
  const Resident* resident_ = nullptr;
  Resident* copy_ = nullptr;
  /// For a part that is widened, or copied out of the resident. Most passes use a resident in place, and
  /// never allocate it.
  std::byte* widened_ = nullptr;
  Index widened_bytes_ = 0;
  std::optional<Region> delivered_part_;
  Index gaps_ = 0;
};

/// The bytes of one element of a value, as it is stored.
[[nodiscard]] Index stored_element_bytes(const Parts& parts);

}  // namespace crunch::stream
