#pragma once

#include "crunch/blas/detail/gram_plan.hpp"
#include "crunch/blas/detail/micro_kernels.hpp"
#include "crunch/core/constant.hpp"
#include "crunch/team/detail/async_staging.hpp"
#include "crunch/team/scratch.hpp"

namespace crunch {

/// Place `index` of a lower triangle that is numbered row by row.
///
/// Row r begins at r (r + 1) / 2. Solved for r, that gives (sqrt(8 index + 1) - 1) / 2, whose whole part is
/// the row. Rounding can put it off by one, which the two tests in integers undo.
CRUNCH_INLINE Point<2> triangle_place(int index) {
  int row = static_cast<int>((std::sqrt(8.0F * static_cast<float>(index) + 1) - 1) / 2);
  if (triangle_size(row) > index) --row;
  if (triangle_size(row + 1) <= index) ++row;
  return {row, index - triangle_size(row)};
}

/// The part of a Gram matrix that one team computes: the sums over `rows` rows, at most `max_block_terms`,
/// for one pair of tiles from the lower triangle. With `plan.tiles == 1` that is the whole triangle.
struct GramPart {
  int rows = 0;
  int columns = 0;
  Point<2> tiles{};
  Conjugate conjugate = Conjugate::first;

  [[nodiscard]] CRUNCH_INLINE int first_column(const GramPlan& plan, int which) const {
    return tiles[which] * plan.tile_columns;
  }
  [[nodiscard]] CRUNCH_INLINE int columns_of(const GramPlan& plan, int which) const {
    return std::min(plan.tile_columns, columns - first_column(plan, which));
  }
};

namespace detail {

/// An element from the sums over the products of its factors' real and imaginary parts.
CRUNCH_INLINE double combine_parts(const double (&sums)[1][1], Conjugate /*conjugate*/) { return sums[0][0]; }

CRUNCH_INLINE c128 combine_parts(const double (&sums)[2][2], Conjugate conjugate) {
  if (conjugate == Conjugate::none) return {sums[0][0] - sums[1][1], sums[0][1] + sums[1][0]};
  return {sums[0][0] + sums[1][1],
          conjugate == Conjugate::first ? sums[0][1] - sums[1][0] : sums[1][0] - sums[0][1]};
}

template <class T, class Micro>
class GramTeam {
 public:
  using R = Real<T>;
  using Sums = Private<typename Micro::Sums>;

  CRUNCH_INLINE GramTeam(const Lanes& lanes, const GramPlan& plan, const GramPart& part, Scratch scratch)
      : lanes_(lanes),
        plan_(plan),
        part_(part),
        same_tile_(part.tiles[0] == part.tiles[1]),
        assignment_(same_tile_ ? plan.diagonal : plan.off_diagonal),
        reals_(scratch[Slot<R>{}]) {}

  /// Streams the rows through scratch. While one chunk is multiplied, the next is on its way.
  template <class A>
  CRUNCH_INLINE void accumulate(const A& a, Sums& sums) const {
    Private<BlockPlace> blocks;
    Private<Prefetch> copies;
    lanes_.each([&](const Worker& lane) CRUNCH_INLINED {
      blocks[lane] = block_place(task(lane).block);
      copies[lane] = Prefetch(lane, {plan_.chunk_rows, columns_of(1)}, part_.columns, a, tile(0, 0));
      CRUNCH_UNROLL
      for (int e = 0; e < Micro::cells * cell_size; ++e)
        sums[lane][e / cell_size][e / side % side][e % side] = 0;
    });
    const int chunks = ceil_div(part_.rows, plan_.chunk_rows);
    CRUNCH_ROLLED
    for (int chunk = -1; chunk < chunks; ++chunk) {
      if (chunk >= 0) lanes_.phase([](const Worker& /*lane*/) { await_copies(); });
      fetch(a, chunk + 1, copies);
      if (chunk < 0) continue;
      lanes_.each([&](const Worker& lane) CRUNCH_INLINED {
        const int split = task(lane).split;
        if (split >= assignment_.splits.value()) return;
        const BlockWork<R> work{stage(chunk), stage(chunk) + (same_tile_ ? 0 : plan_.second_tile),
                                plan_.pitch,  rows_of(chunk),
                                split,        assignment_.splits.value()};
        Micro::add(work, blocks[lane], lane.rank % Micro::lanes, sums[lane]);
      });
    }
    lanes_.barrier();
  }

  /// Cell by cell, the lanes leave their sums in scratch, where the splits are added up.
  template <class Store>
  CRUNCH_INLINE void finish(Sums& sums, const Store& store) const {
    constexpr int elements = side / parts * (side / parts);
    CRUNCH_ROLLED
    for (int cell = 0; cell < Micro::cells; ++cell) {
      lanes_.phase([&](const Worker& lane) CRUNCH_INLINED {
        with_constant<0, Micro::cells>(cell, [&](auto known) CRUNCH_INLINED {
          CRUNCH_UNROLL
          for (int e = 0; e < cell_size; ++e)
            *partial_sum(e, lane.rank) = sums[lane][known][e / side][e % side];
        });
      });
      lanes_.phase([&](const Worker& lane) CRUNCH_INLINED {
        for_each_index(lane, assignment_.blocks.value() * Micro::lanes * elements,
                       [&](int index)
                           CRUNCH_INLINED { emit(cell, index / elements, index % elements, store); });
      });
    }
  }

 private:
  static constexpr int parts = is_complex<T> ? 2 : 1;
  static constexpr int side = Micro::cell_side;
  static constexpr int cell_size = side * side;

  struct Task {
    int block;
    /// Past the last split for a lane that has no work.
    int split;
  };

  [[nodiscard]] CRUNCH_INLINE Task task(const Worker& lane) const {
    const Division place = assignment_.blocks.divide(lane.rank / Micro::lanes);
    return {place.remainder, place.quotient};
  }

  [[nodiscard]] CRUNCH_INLINE int first_column(int which) const { return part_.first_column(plan_, which); }
  [[nodiscard]] CRUNCH_INLINE int columns_of(int which) const { return part_.columns_of(plan_, which); }
  [[nodiscard]] CRUNCH_INLINE int rows_of(int chunk) const {
    return std::min(plan_.chunk_rows, part_.rows - chunk * plan_.chunk_rows);
  }
  [[nodiscard]] CRUNCH_INLINE R* stage(int chunk) const {
    return reals_ + static_cast<unsigned>(chunk) % GramPlan::stages * plan_.chunk_rows * plan_.pitch;
  }
  [[nodiscard]] CRUNCH_INLINE ScratchMatrix<T> tile(int chunk, int which) const {
    return {reinterpret_cast<T*>(stage(chunk) + which * plan_.second_tile), {0, {plan_.pitch / parts, 1}}};
  }
  /// Where a lane leaves one sum of a cell. The odd pitch puts a cell's sums into different banks.
  [[nodiscard]] CRUNCH_INLINE R* partial_sum(int element, int rank) const {
    return reals_ + element * (plan_.lanes + 1) + rank;
  }

  [[nodiscard]] CRUNCH_INLINE BlockPlace block_place(int block) const {
    const Point<2> at = same_tile_ ? triangle_place(block) : Point<2>{block / plan_.side, block % plan_.side};
    return {at[0],
            at[1],
            plan_.side,
            {parts * columns_of(0), parts * columns_of(1)},
            same_tile_ && at[0] == at[1]};
  }

  /// Columns past the edge of the matrix keep whatever scratch held. Their sums are never stored.
  template <class A>
  CRUNCH_INLINE void fetch(const A& a, int chunk, Private<Prefetch>& copies) const {
    CRUNCH_UNROLL
    for (int which = 0; which < 2; ++which) {
      if (which == 1 && same_tile_) break;
      const Point<2> size{rows_of(chunk), columns_of(which)};
      const auto from = a.from({chunk * plan_.chunk_rows, first_column(which)});
      lanes_.each([&](const Worker& lane)
                      CRUNCH_INLINED { copies[lane].start(size, from, tile(chunk, which)); });
    }
  }

  /// Adds up one element of the result from the `cell` of the lanes that are `owner` in their split.
  template <class Store>
  CRUNCH_INLINE void emit(int cell, int owner, int element, const Store& store) const {
    const BlockPlace place = block_place(owner / Micro::lanes);
    const Point<2> corner = Micro::cell_place(place, owner % Micro::lanes, cell);
    const Point<2> within{element / (side / parts), element % (side / parts)};
    const int i = corner[0] * (side / parts) + within[0];
    const int j = corner[1] * (side / parts) + within[1];
    if (i >= columns_of(0) || j >= columns_of(1) || (place.diagonal && i < j)) return;

    const int owners = assignment_.blocks.value() * Micro::lanes;
    double totals[parts][parts] = {};
    for (int split = 0; split < assignment_.splits.value(); ++split) {
      CRUNCH_UNROLL
      for (int p = 0; p < parts * parts; ++p) {
        // Element (i, j) of a complex cell is the 2x2 reals from (2i, 2j) on, and p numbers those by rows.
        const int real = (parts * within[0] + p / parts) * side + parts * within[1] + p % parts;
        totals[p / parts][p % parts] += *partial_sum(real, owner + split * owners);
      }
    }
    // A block's columns need not be neighbours, so it may hold the mirror image of a wanted element.
    const bool mirrored = same_tile_ && i < j;
    const Wide<T> sum = combine_parts(totals, part_.conjugate);
    store(first_column(0) + (mirrored ? j : i), first_column(1) + (mirrored ? i : j),
          mirrored && part_.conjugate != Conjugate::none ? conj(sum) : sum);
  }

  const Lanes& lanes_;
  const GramPlan& plan_;
  GramPart part_;
  bool same_tile_;
  BlockAssignment assignment_;
  R* reals_;
};

}  // namespace detail

/// Calls `store(i, j, sum)` once for each element of `part` with i >= j. The sum is in double.
///
/// `a.get({row, column})` gives the matrix, and `a.from(corner)` a view that begins there; a StridedView is
/// fastest. `Micro` is the one that `plan.micro` names: `with_micro_kernel` picks it. All `plan.lanes` lanes
/// must call it, with `plan.scratch_bytes` of scratch.
template <class Micro, class A, class Store>
CRUNCH_INLINE void team_gram(const Lanes& lanes, const GramPlan& plan, const GramPart& part, const A& a,
                             const Store& store, Scratch scratch) {
  using Gram = detail::GramTeam<decltype(a.get({})), Micro>;
  const Gram gram(lanes, plan, part, scratch);
  typename Gram::Sums sums;
  gram.accumulate(a, sums);
  gram.finish(sums, store);
}

/// Calls `body(Micro{})` with the micro-kernel of a GPU plan for elements of `T`.
template <class T, class Body>
void with_micro_kernel(const GramPlan& plan, const Body& body) {
  if (plan.micro == MicroKernel::wide) {
    body(LaneMicro<Real<T>, 2>{});
  } else {
    body(std::conditional_t < sizeof(Real<T>) == 8, MatrixMicro, LaneMicro < float, 1 >> {});
  }
}

}  // namespace crunch
