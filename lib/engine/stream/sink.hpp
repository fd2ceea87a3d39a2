#pragma once

#include <span>

#include "base/progress/progress.hpp"
#include "engine/graph/graph.hpp"

namespace crunch::stream {

/// Where the stream leaves what a pass yields. Regions are in the coordinates of the whole array.
class Sink {
 public:
  virtual ~Sink() = default;

  /// Stores a dense part of a value. `plane` is 1 for the imaginary part of a value that is split, or else 0.
  virtual void write(graph::ValueId value, int plane, const Region& region, const std::byte* elements) = 0;

  /// Stores a part of a call's outcomes. Parts in which all items are done are left out.
  virtual void write_outcomes(graph::CallId call, const Region& region,
                              std::span<const Outcome> outcomes) = 0;

  /// For a pass whose sums the ranks share. These store and fetch a dense part of the array of one sum's
  /// pieces.
  virtual void write_piece(std::size_t /*sum*/, const Region& /*region*/, const std::byte* /*doubles*/) {}
  virtual void read_piece(std::size_t /*sum*/, const Region& /*region*/, std::byte* /*doubles*/) {}

  /// Says that a region is written and won't change, so that it may be sent to the disk. Later slabs are
  /// written meanwhile.
  virtual void settle(graph::ValueId /*value*/, const Region& /*region*/) {}

  /// The most bytes of unfinished sums that `reach` can keep.
  [[nodiscard]] virtual Index carry_room() const { return 0; }

  /// All that was to do before `progress` is written, so a later run could go on from there. Its tally
  /// holds what was counted since the last call.
  virtual void reach(Progress /*progress*/) {}

  /// Called on the caller's thread before each slab is computed. It may throw, to end the pass.
  virtual void approve() {}

  /// Called after each slab, with the part of the slabs that is done.
  virtual void show(double /*done*/) {}
};

}  // namespace crunch::stream
