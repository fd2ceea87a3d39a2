#pragma once

#include "engine/stream/bus_buffer.hpp"
#include "engine/stream/convert.hpp"
#include "engine/stream/resident.hpp"
#include "engine/stream/sink.hpp"
#include "engine/stream/slab_plan.hpp"

namespace crunch::stream {

/// Takes one result of a pass from its kernel to the sink: in one plane, or split into two.
class Drain {
 public:
  Drain(graph::ValueId value, graph::Binding binding, bool split);

  /// Leaves the result in `resident`, and gives the sink nothing.
  void write_to(Resident* resident) { resident_ = resident; }

  [[nodiscard]] Footprint footprint(const Shape& tile) const;
  void allocate(const Shape& tile, int depth);

  /// Where the kernel writes.
  [[nodiscard]] std::byte* target(const Region& slab, int slot) const;

  /// Queues the copy of what the kernel wrote into the resident, if there is one.
  void keep(const Device& device, const Region& slab) const;

  /// Readies what the kernel wrote for the download, and counts its unusual elements.
  [[nodiscard]] Census finish(const Device& device, const Region& slab, int slot) const;
  void download(const Device& device, const Region& slab, int slot) const;
  void write(const Device& device, const Region& slab, int slot, Sink& sink) const;
  void settle(const Region& slab, Sink& sink) const;

 private:
  graph::ValueId value_;
  graph::Binding binding_;
  bool split_;
  std::vector<BusBuffer> slots_;
  Resident* resident_ = nullptr;
  /// For a part that is split, or copied into the resident.
  std::byte* staged_ = nullptr;
};

}  // namespace crunch::stream
