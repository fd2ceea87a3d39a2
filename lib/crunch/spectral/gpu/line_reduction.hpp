#pragma once

#include "crunch/fft/detail/team/fixed.hpp"
#include "crunch/team/detail/reduction.hpp"

namespace crunch::detail {

/// A Reduction for each line of a FixedPlan, with a term from each of its lanes. Terms are numbered by their
/// position in the line, so both walks give the same bits.
template <class T, class Plan, int TransformBytes = Plan::scratch_bytes>
class LineReduction {
 public:
  /// The terms lie behind the transform's scratch.
  static constexpr int offset = round_up(TransformBytes, Scratch::alignment);
  static constexpr int scratch_bytes = offset + Plan::lanes * sizeof(T);

  CRUNCH_INLINE explicit LineReduction(Scratch scratch) : terms_(scratch[Slot<T>{offset}]) {}

  CRUNCH_INLINE void give(const Worker& lane, const T& value) const { of(lane).give(position(lane), value); }

  /// All lanes call this between `give` and `total`.
  CRUNCH_INLINE void gather(const Lanes& lanes) const {
    lanes.barrier();
    if constexpr (Order::branches < Order::terms) {
      lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
        if (position(lane) < Order::branches) of(lane).gather(position(lane));
      });
    }
  }

  [[nodiscard]] CRUNCH_INLINE T total(const Worker& lane) const { return of(lane).total(); }

 private:
  static constexpr int columns = Plan::shape.columns;
  static constexpr int line_lanes = Plan::shape.lanes_per_line;
  using Order = ByHalves<line_lanes, (line_lanes <= 16 ? line_lanes : 8)>;

  CRUNCH_INLINE static int position(const Worker& lane) { return FixedPasses<Real<T>, Plan>::position(lane); }

  [[nodiscard]] CRUNCH_INLINE Reduction<T, Order> of(const Worker& lane) const {
    return {terms_ + (lane.rank - position(lane) * columns), {}, columns};
  }

  T* terms_;
};

}  // namespace crunch::detail
