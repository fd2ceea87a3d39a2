#pragma once

#include "crunch/blas/gram_plan.hpp"
#include "crunch/blas/micro_kernels.hpp"
#include "crunch/core/constant.hpp"
#include "crunch/team/prefetch.hpp"
#include "crunch/team/scratch.hpp"

namespace crunch {

/// Place `index` of a lower triangle that is numbered row by row.
CRUNCH_INLINE Point<2> triangle_place(int index) {
  int row = static_cast<int>((std::sqrt(8.0F * static_cast<float>(index) + 1) - 1) / 2);
  if (row * (row + 1) / 2 > index) --row;
  if ((row + 1) * (row + 2) / 2 <= index) ++row;
  return {row, index - row * (row + 1) / 2};
}

/// The part of a Gram matrix that one team computes: the sums over `rows` rows, at most `max_block_terms`,
/// for one pair of tiles from the lower triangle. With `plan.tiles == 1` that is the whole triangle.
struct GramPart {
  int rows = 0;
  int columns = 0;
  Point<2> tiles{};
  Conjugate conjugate = Conjugate::first;
};

namespace detail {

template <class T, class Micro>
class GramTeam {
 public:
  using R = Real<T>;
  using Sums = Private<typename Micro::Sums, Micro::cell_side <= 4 ? max_team_lanes : 256>;

  CRUNCH_INLINE GramTeam(const Lanes& lanes, const GramPlan& plan, const GramPart& part, Scratch scratch)
      : lanes_(lanes),
        plan_(plan),
        part_(part),
        same_tile_(part.tiles[0] == part.tiles[1]),
        deal_(same_tile_ ? plan.diagonal : plan.off_diagonal),
        reals_(scratch[Slot<R>{}]) {}

  /// Streams the rows through scratch. While one chunk is multiplied, the next two are on their way.
  template <class A>
  CRUNCH_INLINE void accumulate(const A& a, Sums& sums) const {
    Private<BlockPlace> blocks;
    lanes_.each([&](const Worker& lane) CRUNCH_INLINED {
      blocks[lane] = block_place(seat(lane).block);
      CRUNCH_UNROLL
      for (int e = 0; e < Micro::cells * cell_size; ++e) sums[lane][e / cell_size][e / side % side][e % side] = 0;
    });
    constexpr int ahead = GramPlan::stages - 1;
    const int chunks = ceil_div(part_.rows, plan_.chunk_rows);
    CRUNCH_ROLLED
    for (int chunk = -ahead; chunk < chunks; ++chunk) {
      if (chunk >= 0) lanes_.phase([](const Worker& /*lane*/) { await_copies<ahead - 1>(); });
      fetch(a, chunk + ahead);
      if (chunk < 0) continue;
      lanes_.each([&](const Worker& lane) CRUNCH_INLINED {
        const int split = seat(lane).split;
        if (split >= deal_.splits.value()) return;
        const BlockWork<R> work{stage(chunk), stage(chunk) + (same_tile_ ? 0 : plan_.second_tile), plan_.pitch,
                                rows_of(chunk), split, deal_.splits.value()};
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
          for (int e = 0; e < cell_size; ++e) *share(e, lane.rank) = sums[lane][known][e / side][e % side];
        });
      });
      lanes_.phase([&](const Worker& lane) CRUNCH_INLINED {
        for_each_index(lane, deal_.blocks.value() * Micro::lanes * elements, [&](int index) CRUNCH_INLINED {
          emit(cell, index / elements, index % elements, store);
        });
      });
    }
  }

 private:
  static constexpr int parts = is_complex<T> ? 2 : 1;
  static constexpr int side = Micro::cell_side;
  static constexpr int cell_size = side * side;

  struct Seat {
    int block;
    /// Past the last split for a lane that has no work.
    int split;
  };

  [[nodiscard]] CRUNCH_INLINE Seat seat(const Worker& lane) const {
    const Division place = (deal_.by_split ? deal_.splits : deal_.blocks).divide(lane.rank / Micro::lanes);
    if (!deal_.by_split) return {place.remainder, place.quotient};
    return {place.quotient, place.quotient < deal_.blocks.value() ? place.remainder : deal_.splits.value()};
  }

  [[nodiscard]] CRUNCH_INLINE int first_column(int tile) const { return part_.tiles[tile] * plan_.tile_columns; }
  [[nodiscard]] CRUNCH_INLINE int columns_of(int tile) const {
    return std::min(plan_.tile_columns, part_.columns - first_column(tile));
  }
  [[nodiscard]] CRUNCH_INLINE int rows_of(int chunk) const {
    return std::min(plan_.chunk_rows, part_.rows - chunk * plan_.chunk_rows);
  }
  [[nodiscard]] CRUNCH_INLINE R* stage(int chunk) const {
    return reals_ + static_cast<unsigned>(chunk) % GramPlan::stages * plan_.chunk_rows * plan_.pitch;
  }
  [[nodiscard]] CRUNCH_INLINE R* share(int element, int rank) const {
    return reals_ + element * (plan_.lanes + 1) + rank;
  }

  [[nodiscard]] CRUNCH_INLINE BlockPlace block_place(int block) const {
    const Point<2> at = same_tile_ ? triangle_place(block) : Point<2>{block / plan_.side, block % plan_.side};
    return {at[0], at[1], plan_.side, {parts * columns_of(0), parts * columns_of(1)}, same_tile_ && at[0] == at[1]};
  }

  /// Columns past the edge of the matrix keep whatever scratch held. Their sums are never stored.
  template <class A>
  CRUNCH_INLINE void fetch(const A& a, int chunk) const {
    const int tiles = rows_of(chunk) <= 0 ? 0 : (same_tile_ ? 1 : 2);
    CRUNCH_ROLLED
    for (int tile = 0; tile < tiles; ++tile) {
      const int first = tile == 0 ? first_column(0) : first_column(1);
      const Point<2> size{rows_of(chunk), std::min(plan_.tile_columns, part_.columns - first)};
      const ScratchMatrix<T> to{reinterpret_cast<T*>(stage(chunk) + tile * plan_.second_tile), {0, {plan_.pitch / parts, 1}}};
      const auto from = a.from({chunk * plan_.chunk_rows, first});
      if constexpr (requires { Micro::fetch(size, from, to); }) {
        lanes_.each([&](const Worker& lane) { if (lane.rank == 0) Micro::fetch(size, from, to); });
      } else {
        lanes_.each([&](const Worker& lane) CRUNCH_INLINED { prefetch(lane, size, from, to); });
      }
    }
    commit_copies();
  }

  /// Adds up one element of the result from the `cell` of the lanes that are `owner` in their split.
  template <class Store>
  CRUNCH_INLINE void emit(int cell, int owner, int element, const Store& store) const {
    const int block = owner / Micro::lanes;
    const BlockPlace place = block_place(block);
    const Point<2> corner = Micro::cell_place(place, owner % Micro::lanes, cell);
    const Point<2> within{element / (side / parts), element % (side / parts)};
    const int i = corner[0] * (side / parts) + within[0];
    const int j = corner[1] * (side / parts) + within[1];
    if (i >= columns_of(0) || j >= columns_of(1) || (place.diagonal && i < j)) return;

    const int first = deal_.by_split ? block * deal_.splits.value() : owner;
    const int step = deal_.by_split ? 1 : deal_.blocks.value() * Micro::lanes;
    double totals[parts][parts] = {};
    for (int split = 0; split < deal_.splits.value(); ++split) {
      CRUNCH_UNROLL
      for (int p = 0; p < parts * parts; ++p) {
        const int real = (parts * within[0] + p / parts) * side + parts * within[1] + p % parts;
        totals[p / parts][p % parts] += *share(real, first + split * step);
      }
    }
    // A block's columns need not be neighbours, so it may hold the mirror image of a wanted element.
    const bool mirrored = same_tile_ && i < j;
    store(first_column(0) + (mirrored ? j : i), first_column(1) + (mirrored ? i : j), combine(totals, mirrored));
  }

  [[nodiscard]] CRUNCH_INLINE Wide<T> combine(const double (&sums)[parts][parts], bool mirrored) const {
    if constexpr (is_complex<T>) {
      if (part_.conjugate == Conjugate::none) return {sums[0][0] - sums[1][1], sums[0][1] + sums[1][0]};
      const bool first = (part_.conjugate == Conjugate::first) != mirrored;
      return {sums[0][0] + sums[1][1], first ? sums[0][1] - sums[1][0] : sums[1][0] - sums[0][1]};
    } else {
      return sums[0][0];
    }
  }

  const Lanes& lanes_;
  const GramPlan& plan_;
  GramPart part_;
  bool same_tile_;
  GramDeal deal_;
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
    body(std::conditional_t<sizeof(Real<T>) == 8, MatrixMicro, LaneMicro<float, 1>>{});
  }
}

}  // namespace crunch
