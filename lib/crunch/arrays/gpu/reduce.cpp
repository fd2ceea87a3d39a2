// The reduction of a GPU. A column is one strand of one block of one item, and columns are numbered as their
// first terms lie in memory. A lane takes a few columns, and a few terms of each at a time, so that enough
// loads are in flight however short the axis is. A team has all the strands of its blocks.

#include "crunch/arrays/detail/kernels.hpp"
#include "crunch/team/detail/instructions/read_only.hpp"
#include "crunch/team/launch.hpp"

namespace crunch::detail::arrays {
namespace {

/// The columns of an array with a single block. They may be so short that a Batch, with its 64-bit strides,
/// would take longer to find their first terms than they take to load.
struct ShortColumns {
  int count;
  Divisor row;
  Divisor inner;
  int outer_stride;

  CRUNCH_INLINE Term operator()(int column) const {
    const auto [outer, in_row] = row.divide(column);
    const auto [strand, within] = inner.divide(in_row);
    return {Index{outer} * outer_stride + in_row, outer * inner.value() + within, strand};
  }
};

/// `Length` holds the number of terms.
template <class Reducer, class Columns, class Length>
struct ReduceKernel {
  using R = typename Reducer::Value;

  static constexpr int max_lanes = 128;
  static constexpr int registers = 64;
  static constexpr int lane_columns = 16 / sizeof(R);
  static constexpr int terms_at_once = 4;
  static constexpr int most_columns = max_lanes * lane_columns;
  static_assert(most_columns >= 2 * ReducePlan::full_row);

  const R* in;
  Reducer reducer;
  /// The first term of each column.
  Columns columns;
  Length terms;
  /// Between two terms of a strand.
  Index pitch;
  int log_strands;
  int team_columns = most_columns;
  /// Only with several strands.
  Divisor inner{};
  Slot<R> values{};
  Slot<int> places{};

  /// A gap after each 32 columns spreads the first strands of a team's blocks over the banks.
  [[nodiscard]] CRUNCH_INLINE static constexpr int slot(int column) { return column + column / warp_lanes; }

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    const int first = lanes.team().rank * team_columns;
    const int count = std::min(team_columns, columns.count - first);
    lanes.each([&](const Worker& lane) CRUNCH_INLINED { reduce_columns(lane, first, count, scratch); });
    if (log_strands == 0) return;
    lanes.barrier();
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      for_each_index(lane, count >> log_strands,
                     [&](int result) CRUNCH_INLINED { merge_strands(first, result, scratch); });
    });
  }

  CRUNCH_INLINE void reduce_columns(const Worker& lane, int first, int count, Scratch scratch) const {
    const int strands = 1 << log_strands;
    const R* next[lane_columns];
    int depth[lane_columns];
    R value[lane_columns];
    int place[lane_columns];
    int deepest = 0;
    CRUNCH_UNROLL
    for (int q = 0; q < lane_columns; ++q) {
      const int column = lane.rank + q * max_lanes;
      const Term start = columns(first + std::min(column, count - 1));
      const Length beyond = terms - static_cast<Length>(start[term_place]);
      const auto left = static_cast<int>(std::min<Length>(beyond, ReducePlan::depth * strands));
      next[q] = in + start[term_input];
      depth[q] = column < count ? (left + strands - 1) >> log_strands : 0;
      value[q] = Reducer::neutral;
      place[q] = 0;
      deepest = std::max(deepest, depth[q]);
    }
    CRUNCH_ROLLED
    for (int done = 0; done < deepest; done += terms_at_once) {
      R held[terms_at_once][lane_columns];
      CRUNCH_UNROLL
      for (int d = 0; d < terms_at_once; ++d) {
        CRUNCH_UNROLL
        for (int q = 0; q < lane_columns; ++q) {
          held[d][q] = reducer.term(Reducer::neutral);
          if (done + d < depth[q]) held[d][q] = read_only(next[q]);
          next[q] += pitch;
        }
      }
      CRUNCH_UNROLL
      for (int d = 0; d < terms_at_once; ++d) {
        CRUNCH_UNROLL
        for (int q = 0; q < lane_columns; ++q)
          Reducer::take(value[q], place[q], reducer.term(held[d][q]), done + d);
      }
    }
    CRUNCH_UNROLL
    for (int q = 0; q < lane_columns; ++q) {
      const int column = lane.rank + q * max_lanes;
      if (log_strands > 0) {
        scratch[values][slot(column)] = value[q];
        if constexpr (Reducer::has_places) scratch[places][slot(column)] = place[q];
      } else if (column < count) {
        reducer.store(columns(first + opaque(column)), value[q], place[q]);
      }
    }
  }

  CRUNCH_INLINE void merge_strands(int first, int result, Scratch scratch) const {
    const auto [block, within] = inner.divide(result);
    const int column = (block << log_strands) * inner.value() + within;
    const auto place_of = [&](int at) CRUNCH_INLINED {
      return Reducer::has_places ? scratch[places][at] << log_strands : 0;
    };
    R value = scratch[values][slot(column)];
    int place = place_of(slot(column));
    CRUNCH_UNROLL_BY(4)
    for (int strand = 1; strand < 1 << log_strands; ++strand) {
      const int at = slot(column + strand * inner.value());
      Reducer::merge(value, place, scratch[values][at], place_of(at) + strand);
    }
    reducer.store(columns(first + column), value, place);
  }
};

template <class Length, class Reducer, class Columns>
void launch_columns(const ExecutionSpace& space, const Machine& machine, const Blocks& blocks,
                    const typename Reducer::Value* in, const Reducer& reducer, const Columns& columns) {
  using Kernel = ReduceKernel<Reducer, Columns, Length>;
  const unsigned strands = blocks.plan.strands;
  Kernel kernel{in,
                reducer,
                columns,
                static_cast<Length>(blocks.terms),
                strands * blocks.inner,
                std::countr_zero(strands)};
  ScratchLayout layout;
  if (strands > 1) {
    kernel.team_columns -= static_cast<int>(Kernel::most_columns % kernel.pitch);
    kernel.inner = Divisor(static_cast<int>(blocks.inner));
    kernel.values = layout.add<typename Reducer::Value>(Kernel::slot(Kernel::most_columns));
    kernel.places = layout.add<int>(Reducer::has_places ? Kernel::slot(Kernel::most_columns) : 0);
  }
  const Index teams = ceil_div(columns.count, kernel.team_columns);
  launch_teams("crunch::reduce::lanes", space, {teams, Kernel::max_lanes, layout.bytes(), machine.lane_order},
               kernel);
}

}  // namespace

template <class Reducer>
void reduce_on_gpu(const ExecutionSpace& space, const Machine& machine, const Blocks& blocks,
                   const typename Reducer::Value* in, const Reducer& reducer) {
  const Index strands = blocks.plan.strands;
  const Index block = blocks.plan.block();
  const Index inner = blocks.inner;
  if (blocks.count() == 1 && std::max(blocks.outer * strands, blocks.terms) * inner <= Batch<1>::max_count) {
    const auto row = static_cast<int>(strands * inner);
    return launch_columns<int>(
        space, machine, blocks, in, reducer,
        ShortColumns{static_cast<int>(blocks.outer) * row, Divisor(row), Divisor(static_cast<int>(inner)),
                     static_cast<int>(blocks.terms * inner)});
  }
  const BatchAxes<term_offset_count> axes(
      {blocks.outer, blocks.count(), strands, inner},
      {Shape{blocks.terms * inner, block * inner, inner, 1},
       Shape{blocks.outer_pitch, blocks.block_pitch, 0, 1}, Shape{0, block, 1, 0}});
  for (const Batch<term_offset_count>& columns : axes.batches()) {
    launch_columns<Index>(space, machine, blocks, in, reducer, columns);
  }
}

template void reduce_on_gpu(const ExecutionSpace&, const Machine&, const Blocks&, const f32*,
                            const Adder<f32>&);
template void reduce_on_gpu(const ExecutionSpace&, const Machine&, const Blocks&, const f64*,
                            const Adder<f64>&);
template void reduce_on_gpu(const ExecutionSpace&, const Machine&, const Blocks&, const f32*,
                            const Finder<f32>&);
template void reduce_on_gpu(const ExecutionSpace&, const Machine&, const Blocks&, const f64*,
                            const Finder<f64>&);
template void reduce_on_gpu(const ExecutionSpace&, const Machine&, const Blocks&, const i64*,
                            const Finder<i64>&);

}  // namespace crunch::detail::arrays
