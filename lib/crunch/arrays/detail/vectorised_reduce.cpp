// The reductions of a CPU. They do the operations of a GPU's, in the same order.

#include "crunch/arrays/detail/vectorised.hpp"
#include "crunch/team/launch.hpp"

namespace crunch::detail::arrays {
namespace {

/// A team takes one block of a few outer places, and up to `room` columns in all. A row is one term of each
/// strand.
template <class Reducer>
struct ReduceRows {
  using R = typename Reducer::Value;

  static constexpr int max_lanes = 1;
  static constexpr int registers = 1;
  static constexpr int room = 1024;
  /// Shorter rows than this are no use to a vector, so the inner loops run across the outer places.
  static constexpr int short_row = 8;

  const R* in;
  Reducer reducer;
  Blocks blocks;
  Index team_outer;
  Index team_inner;
  /// The first outer place, term and inner place of each team.
  Batch<3> corners;

  struct Columns {
    R values[room];
    int places[room];
  };

  void operator()(const Lanes& lanes, Scratch scratch) const {
    const auto [outer, term, inner] = corners(lanes.team().rank);
    const int strands = blocks.plan.strands;
    const auto outers = static_cast<int>(std::min(team_outer, blocks.outer - outer));
    const auto terms = static_cast<int>(std::min(blocks.plan.block(), blocks.terms - term));
    const auto width = static_cast<int>(std::min(team_inner, blocks.inner - inner));
    const int row = strands * width;
    const Index outer_stride = blocks.terms * blocks.inner;
    const Term corner{outer * outer_stride + term * blocks.inner + inner,
                      outer * blocks.outer_pitch + term / blocks.plan.block() * blocks.block_pitch + inner,
                      term};

    Columns& columns = *scratch[Slot<Columns>{}];
    std::fill_n(columns.values, outers * row, Reducer::neutral);
    if constexpr (Reducer::has_places) std::fill_n(columns.places, outers * row, 0);
    const bool across = row < short_row && outers >= short_row;
    if (across) {
      take_across(columns, in + corner[term_input], outers, terms, width);
    } else {
      for (int o = 0; o < outers; ++o) {
        take_along(columns, o * row, in + corner[term_input] + o * outer_stride, terms, width);
      }
    }

    const Reducer local = reducer;
    const auto place_of = [&](int at) { return Reducer::has_places ? columns.places[at] * strands : 0; };
    const int outer_step = across ? 1 : row;
    const int column_step = across ? outers : 1;
    for (int o = 0; o < outers; ++o) {
      for (int c = 0; c < width; ++c) {
        int at = o * outer_step + c * column_step;
        R value = columns.values[at];
        int place = place_of(at);
        for (int strand = 1; strand < strands; ++strand) {
          at += width * column_step;
          Reducer::merge(value, place, columns.values[at], place_of(at) + strand);
        }
        local.store({corner[term_input] + o * outer_stride + c,
                     corner[term_result] + o * blocks.outer_pitch + c, term},
                    value, place);
      }
    }
  }

  void take_along(Columns& columns, int at, const R* first, int terms, int width) const {
    constexpr int rows_at_once = 4;
    const int strands = blocks.plan.strands;
    const Index pitch = strands * blocks.inner;
    const auto take = [&]<int Rows>(int depth, int count) {
      take_rows<Rows>(reducer, columns.values + at, columns.places + at, first + depth * pitch, 1, pitch,
                      depth, count);
    };
    const int rows = terms >> std::countr_zero(static_cast<unsigned>(strands));
    int depth = 0;
    for (; depth + rows_at_once <= rows; depth += rows_at_once) {
      take.template operator()<rows_at_once>(depth, strands * width);
    }
    for (; depth * strands < terms; ++depth) {
      take.template operator()<1>(depth, std::min(strands, terms - depth * strands) * width);
    }
  }

  void take_across(Columns& columns, const R* first, int outers, int terms, int width) const {
    const int strands = blocks.plan.strands;
    for (int term = 0; term < terms; ++term) {
      for (int c = 0; c < width; ++c) {
        const int at = (term % strands * width + c) * outers;
        take_rows<1>(reducer, columns.values + at, columns.places + at, first + term * blocks.inner + c,
                     blocks.terms * blocks.inner, 0, term / strands, outers);
      }
    }
  }

  /// Gives each of `count` columns its terms from `depth` on, which lie `pitch` apart.
  template <int Rows>
  CRUNCH_INLINE static void take_rows(const Reducer reducer, R* __restrict values, int* __restrict places,
                                      const R* __restrict first, Index step, Index pitch, int depth,
                                      int count) {
    for (int i = 0; i < count; ++i) {
      R value = values[i];
      int place = Reducer::has_places ? places[i] : 0;
      CRUNCH_UNROLL
      for (int k = 0; k < Rows; ++k)
        Reducer::take(value, place, reducer.term(first[i * step + k * pitch]), depth + k);
      values[i] = value;
      if constexpr (Reducer::has_places) places[i] = place;
    }
  }
};

}  // namespace

template <class Reducer>
void launch_vectorised(const ExecutionSpace& space, const Blocks& blocks, const typename Reducer::Value* in,
                       const Reducer& reducer) {
  using Kernel = ReduceRows<Reducer>;
  // What a team reads across stays in the first cache.
  constexpr Index team_elements = 4096;
  const Index inner = even_part(blocks.inner, Index{Kernel::room});
  const Index block_elements = std::clamp<Index>(blocks.terms, 1, blocks.plan.block()) * inner;
  const Index outer =
      std::clamp<Index>(team_elements / block_elements, 1, Kernel::room / (blocks.plan.strands * inner));
  const BatchAxes<3> corners({ceil_div(blocks.outer, outer), blocks.count(), ceil_div(blocks.inner, inner)},
                             {Shape{outer, 0, 0}, Shape{0, blocks.plan.block(), 0}, Shape{0, 0, inner}});
  for (const Batch<3>& batch : corners.batches()) {
    launch_teams("crunch::reduce::vectorised", space, {batch.count, 1, int{sizeof(typename Kernel::Columns)}},
                 Kernel{in, reducer, blocks, outer, inner, batch});
  }
}

template void launch_vectorised(const ExecutionSpace&, const Blocks&, const f32*, const Adder<f32>&);
template void launch_vectorised(const ExecutionSpace&, const Blocks&, const f64*, const Adder<f64>&);
template void launch_vectorised(const ExecutionSpace&, const Blocks&, const f32*, const Finder<f32>&);
template void launch_vectorised(const ExecutionSpace&, const Blocks&, const f64*, const Finder<f64>&);

}  // namespace crunch::detail::arrays
