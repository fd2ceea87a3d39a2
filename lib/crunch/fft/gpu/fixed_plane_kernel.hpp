#pragma once

#include "crunch/fft/detail/team/fixed.hpp"
#include "crunch/fft/gpu/plane_ends.hpp"

namespace crunch::detail {

/// A FixedPlan for all `Lines` of a plane at once, with 16 points to a lane.
template <class R, int N, int Lines, Walk W>
struct WholePlanePlan {
  static constexpr FixedShape shape{.length = N,
                                    .radices = FixedPlan<R, N>::shape.radices,
                                    .lanes_per_line = N / max_butterfly,
                                    .held = max_butterfly,
                                    .columns = W == Walk::across ? Lines : 1,
                                    .groups = W == Walk::across ? 1 : Lines,
                                    .word_bytes = sizeof(Complex<R>)};
  static constexpr int lanes = shape.lanes();
  static constexpr int scratch_bytes = shape.scratch_bytes();

  const Complex<R>* twiddles;
};

/// A PlaneKernel of one shape, with the same bits. The whole plane stays in registers, and scratch is only
/// the exchange. It is for planes that leave a multiprocessor one team, whose waits for memory no other
/// team's arithmetic hides.
template <class R, int Width, int Height, Walk W, class Access>
struct FixedPlaneKernel {
  using RowPlan = WholePlanePlan<R, Width, Height, W>;
  using ColumnPlan = WholePlanePlan<R, Height, Width, Walk::across>;
  using Rows = FixedPasses<R, RowPlan>;
  using Columns = FixedPasses<R, ColumnPlan>;

  static constexpr int max_lanes = RowPlan::lanes;
  static constexpr bool large_scratch = true;
  static constexpr int registers = 16 * sizeof(R);
  /// It puts the runs of bins that neighbouring lanes hold side by side in the banks.
  static constexpr int pitch = Width + (W == Walk::along ? Width / max_butterfly : 1);
  static constexpr int scratch_bytes =
      std::max({RowPlan::scratch_bytes, ColumnPlan::scratch_bytes, Height* pitch* int{sizeof(Complex<R>)}});

  RowPlan row_plan;
  ColumnPlan column_plan;
  PlaneEnds<R, Access> ends;

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    const int plane = lanes.team().rank;
    Complex<R>* const waiting = scratch[Slot<Complex<R>>{}];
    typename Rows::Points points{};
    ends.ahead.request(lanes);
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      const auto input = ends.source(plane, Rows::line(lane));
      Rows::template for_each_point<0>(
          lane, [&](int i, int slot) CRUNCH_INLINED { points[lane][slot] = input(i); });
    });
    Rows::run(lanes, row_plan, points, scratch);
    lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
      Rows::template for_each_point<Rows::last>(lane, [&](int k, int slot) CRUNCH_INLINED {
        waiting[Rows::line(lane) * pitch + k] = points[lane][slot];
      });
    });
    const Lanes fresh = lanes.opaque();
    fresh.phase([&](const Worker& lane) CRUNCH_INLINED {
      using First = typename Columns::template Sizes<0>;
      const int column = Columns::line(lane);
      Columns::template for_each_point<0>(lane, [&](int row, int slot) CRUNCH_INLINED {
        points[lane][slot] = waiting[row * pitch + column];
      });
      Columns::template for_each_butterfly<0>(lane, [&](int row, int slot) CRUNCH_INLINED {
        ends.turn.template apply<First::radix>(points[lane] + slot, row, First::butterflies, column, Width);
      });
    });
    Columns::run(fresh, column_plan, points, scratch);
    fresh.each([&](const Worker& lane) CRUNCH_INLINED {
      const auto output = ends.sink(plane, Columns::line(lane));
      Columns::template for_each_point<Columns::last>(
          lane, [&](int k, int slot) CRUNCH_INLINED { output(k, points[lane][slot]); });
    });
  }
};

}  // namespace crunch::detail
