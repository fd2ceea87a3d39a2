#pragma once

#include <bit>

#include "crunch/fft/team_fixed.hpp"

namespace crunch::detail {

/// Adds one value from each lane of a FixedPlan's line, in an order that both walks share.
template <class T, class Plan, int TransformBytes = Plan::scratch_bytes>
class LineSums {
 public:
  /// The sums lie behind the transform's scratch.
  static constexpr int offset = round_up(TransformBytes, Scratch::alignment);
  static constexpr int scratch_bytes = offset + Plan::lanes * sizeof(T);

  CRUNCH_INLINE explicit LineSums(Scratch scratch) : sums_(scratch[Slot<T>{offset}]) {}

  CRUNCH_INLINE void give(const Worker& lane, const T& value) const { sums_[lane.rank] = value; }

  /// All lanes call this between `give` and `total`.
  CRUNCH_INLINE void gather(const Lanes& lanes) const {
    lanes.barrier();
    if constexpr (shares < line_lanes) {
      lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
        if (position(lane) < shares) sums_[lane.rank] = add<line_lanes / shares, shares>(sums_ + lane.rank);
      });
    }
  }

  [[nodiscard]] CRUNCH_INLINE T total(const Worker& lane) const {
    return add<shares, 1>(sums_ + lane.rank - position(lane) * columns);
  }

 private:
  static constexpr int columns = Plan::shape.columns;
  static constexpr int line_lanes = Plan::shape.lanes_per_line;
  static constexpr int shares = line_lanes <= 16 ? line_lanes : 8;
  static_assert(std::has_single_bit(unsigned{line_lanes}));

  CRUNCH_INLINE static int position(const Worker& lane) { return FixedPasses<Real<T>, Plan>::position(lane); }

  /// Adds the sums of `Count` lanes of a line, whose positions are `Step` apart.
  template <int Count, int Step>
  CRUNCH_INLINE static T add(const T* sums) {
    if constexpr (Count == 1) {
      return *sums;
    } else {
      return add<Count / 2, 2 * Step>(sums) + add<Count / 2, 2 * Step>(sums + Step * columns);
    }
  }

  T* sums_;
};

}  // namespace crunch::detail
