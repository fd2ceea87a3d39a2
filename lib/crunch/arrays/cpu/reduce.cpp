// The reductions of a CPU. They do the operations of a GPU's, in the same order.

#include "crunch/arrays/cpu/evaluator.hpp"
#include "crunch/arrays/detail/kernels.hpp"
#include "crunch/team/launch.hpp"

namespace crunch::detail::arrays {
namespace {

/// Terms that a team computes into its scratch before it reduces them.
struct ComputedTerms {
  const Evaluator& evaluator;
  const MapReduction& reduction;
};

/// A team takes one block of a few outer places, and up to `room` columns in all. A row is one term of each
/// strand.
template <class Reducer>
struct ReduceRows {
  using R = typename Reducer::Value;

  static constexpr int max_lanes = 1;
  static constexpr int registers = 1;
  static constexpr int room = 1024;
  static constexpr int rows_at_once = 4;
  /// Rows of no more than this are little use to a vector, so the inner loops run across the outer places.
  static constexpr int short_row = 8;

  /// One of these two is null.
  const R* in;
  const ComputedTerms* computed;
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

  /// A team's part of the array.
  struct Box {
    Term corner;
    int outers;
    int terms;
    int width;
    /// Its first term, and the distances to that of the next outer place and to the next term.
    const R* data = nullptr;
    Index outer_step = 0;
    Index term_step = 0;
  };

  void operator()(const Lanes& lanes, Scratch scratch) const {
    const auto [outer, term, inner] = corners(lanes.team().rank);
    const Index block = blocks.plan.block();
    Box box{.corner = {(outer * blocks.terms + term) * blocks.inner + inner,
                       outer * blocks.outer_pitch + term / block * blocks.block_pitch + inner, term},
            .outers = static_cast<int>(std::min(team_outer, blocks.outer - outer)),
            .terms = static_cast<int>(std::min(block, blocks.terms - term)),
            .width = static_cast<int>(std::min(team_inner, blocks.inner - inner))};
    if (computed != nullptr) {
      compute(box, scratch[Slot<std::byte>{sizeof(Columns)}]);
    } else {
      box.data = in + box.corner[term_input];
      box.outer_step = blocks.terms * blocks.inner;
      box.term_step = blocks.inner;
    }
    Columns& columns = *scratch[Slot<Columns>{}];
    const Term next_outer{blocks.terms * blocks.inner, blocks.outer_pitch, 0};
    const Term next_inner{1, 1, 0};
    if (blocks.plan.strands * box.width <= short_row && box.outers >= short_row) {
      for (int c = 0; c < box.width; ++c) {
        const Term first = moved(box.corner, c, next_inner);
        take_across(columns, box.data + c, box);
        finish(columns, first, box.outers, next_outer);
      }
    } else {
      for (int o = 0; o < box.outers; ++o) {
        const Term first = moved(box.corner, o, next_outer);
        take_along(columns, box.data + o * box.outer_step, box);
        finish(columns, first, box.width, next_inner);
      }
    }
  }

  /// Leaves the box dense, behind the evaluator's own scratch.
  void compute(Box& box, std::byte* scratch) const {
    const auto& [evaluator, reduction] = *computed;
    R* const terms = reinterpret_cast<R*>(scratch + evaluator.scratch_bytes());
    const int count = box.outers * box.terms * box.width / reduction.parts;
    const MapArray to = dense_array(terms, reduction.parts * int{sizeof(R)}, count);
    // The runs of successive elements are as long as the array allows.
    const int run_terms = box.width == blocks.inner ? box.terms : 1;
    const int run_outers = run_terms == blocks.terms && box.width == blocks.inner ? box.outers : 1;
    const int run = run_outers * run_terms * box.width / reduction.parts;
    evaluator.prepare(scratch);
    for (int o = 0, done = 0; o < box.outers; o += run_outers) {
      for (int term = 0; term < box.terms; term += run_terms, done += run) {
        const Index first = box.corner[term_input] + (o * blocks.terms + term) * blocks.inner;
        evaluator.run(scratch, static_cast<int>(first / reduction.parts), run, to, done);
      }
    }
    box.corner = moved(box.corner, 1, reduction.origin);
    box.corner[term_place] += reduction.origin[term_place];
    box.data = terms;
    box.outer_step = box.terms * box.width;
    box.term_step = box.width;
  }

  CRUNCH_INLINE static Term moved(const Term& term, int steps, const Term& step) {
    return {term[term_input] + steps * step[term_input], term[term_result] + steps * step[term_result],
            term[term_place]};
  }

  /// For all the inner places of one outer place. Their strands are neighbours in memory.
  void take_along(Columns& columns, const R* first, const Box& box) const {
    const int strands = blocks.plan.strands;
    const Index pitch = strands * box.term_step;
    const auto take = [&]<int Rows>(std::integral_constant<int, Rows>, int depth, int count) CRUNCH_INLINED {
      take_rows<Rows>(reducer, columns.values, columns.places, first + depth * pitch, 1, pitch, depth, count);
    };
    clear(columns, strands * box.width);
    int depth = 0;
    for (; (depth + rows_at_once) * strands <= box.terms; depth += rows_at_once) {
      take(std::integral_constant<int, rows_at_once>{}, depth, strands * box.width);
    }
    for (; depth * strands < box.terms; ++depth) {
      take(std::integral_constant<int, 1>{}, depth,
           std::min(strands, box.terms - depth * strands) * box.width);
    }
  }

  /// For all the outer places of one inner place.
  void take_across(Columns& columns, const R* first, const Box& box) const {
    const int strands = blocks.plan.strands;
    clear(columns, strands * box.outers);
    for (int strand = 0; strand < strands; ++strand) {
      for (int term = strand, depth = 0; term < box.terms; term += strands, ++depth) {
        take_rows<1>(reducer, columns.values + strand * box.outers, columns.places + strand * box.outers,
                     first + term * box.term_step, box.outer_step, 0, depth, box.outers);
      }
    }
  }

  CRUNCH_INLINE static void clear(Columns& columns, int count) {
    std::fill_n(columns.values, count, neutral_of<Reducer>());
    if constexpr (Reducer::has_places) std::fill_n(columns.places, count, 0);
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

  /// Merges the strands of `count` results, whose first terms are `step` apart, and stores them.
  CRUNCH_INLINE void finish(Columns& columns, const Term first, int count, const Term step) const {
    const int strands = blocks.plan.strands;
    if constexpr (Reducer::has_places) {
      for (int i = 0; i < strands * count; ++i) columns.places[i] *= strands;
    }
    for (int strand = 1; strand < strands; ++strand) {
      for (int i = 0, other = strand * count; i < count; ++i, ++other) {
        Reducer::merge(columns.values[i], columns.places[i], columns.values[other],
                       place_at(columns, other) + strand);
      }
    }
    const Reducer local = reducer;
    for (int i = 0; i < count; ++i)
      local.store(moved(first, i, step), columns.values[i], place_at(columns, i));
  }

  CRUNCH_INLINE static int place_at(const Columns& columns, int i) {
    return Reducer::has_places ? columns.places[i] : 0;
  }
};

template <class Reducer>
void launch_rows(const ExecutionSpace& space, const Blocks& blocks, const typename Reducer::Value* in,
                 const ComputedTerms* computed, const Reducer& reducer) {
  using Kernel = ReduceRows<Reducer>;
  // What a team reads across stays in the first cache.
  constexpr Index team_elements = 4096;
  const Index parts = computed != nullptr ? computed->reduction.parts : 1;
  const Index inner = even_part(blocks.inner / parts, Kernel::room / parts) * parts;
  const Index block_elements = std::clamp<Index>(blocks.terms, 1, blocks.plan.block()) * inner;
  const Index outer =
      std::clamp<Index>(team_elements / block_elements, 1, Kernel::room / (blocks.plan.strands * inner));
  const BatchAxes<3> corners({ceil_div(blocks.outer, outer), blocks.count(), ceil_div(blocks.inner, inner)},
                             {Shape{outer, 0, 0}, Shape{0, blocks.plan.block(), 0}, Shape{0, 0, inner}});
  auto scratch_bytes = Index{sizeof(typename Kernel::Columns)};
  if (computed != nullptr) {
    scratch_bytes +=
        computed->evaluator.scratch_bytes() + outer * block_elements * Index{sizeof(typename Reducer::Value)};
  }
  for (const Batch<3>& batch : corners.batches()) {
    launch_teams("crunch::reduce::vectorised", space, {batch.count, 1, static_cast<int>(scratch_bytes)},
                 Kernel{in, computed, reducer, blocks, outer, inner, batch});
  }
}

}  // namespace

template <class Reducer>
void launch_on_cpu(const ExecutionSpace& space, const Blocks& blocks, const typename Reducer::Value* in,
                   const Reducer& reducer) {
  launch_rows(space, blocks, in, nullptr, reducer);
}

void launch_on_cpu(const ExecutionSpace& space, const Map& map, const MapReduction& reduction) {
  const Evaluator evaluator(map);
  const ComputedTerms computed{evaluator, reduction};
  std::visit([&](const auto& reducer) { launch_rows(space, reduction.blocks, nullptr, &computed, reducer); },
             reduction.reducer);
}

template void launch_on_cpu(const ExecutionSpace&, const Blocks&, const f32*, const Adder<f32>&);
template void launch_on_cpu(const ExecutionSpace&, const Blocks&, const f64*, const Adder<f64>&);
template void launch_on_cpu(const ExecutionSpace&, const Blocks&, const f32*, const Finder<f32>&);
template void launch_on_cpu(const ExecutionSpace&, const Blocks&, const f64*, const Finder<f64>&);
template void launch_on_cpu(const ExecutionSpace&, const Blocks&, const i64*, const Finder<i64>&);

}  // namespace crunch::detail::arrays
