#pragma once

#include "crunch/blas/detail/matmul_plan.hpp"
#include "crunch/blas/detail/sum_tree.hpp"
#include "crunch/core/packet.hpp"

namespace crunch {

/// The tile of a product that one crew computes: its `size`, and where it, its rows of A and its columns of B
/// begin.
template <class T>
struct MatmulTile {
  const T* a;
  const T* b;
  T* out;
  Point<2> size;
};

/// For parts of `tile_rows()` by `chunk` in A, and of `chunk` by `tile_columns` in B.
struct MatmulWalks {
  MatrixWalk a;
  MatrixWalk b;
  std::array<Index, 2> out_strides;
};

namespace detail {

/// Adds `terms` products to a lane's sums. `a` is its first row in scratch, and `b` its column.
template <int Height, class T>
CRUNCH_INLINE void add_products(const MatmulPlan& plan, const T* a, const T* b, int terms,
                                T (&sums)[Height]) {
  constexpr int packet = Packet<T>::size;
  const int row_step = plan.groups * plan.a_pitch;
  const bool flip = plan.options.conjugate_a != plan.options.conjugate_b;
  const auto factor = [&](int k) CRUNCH_INLINED {
    const T value = b[k * plan.tile_columns.value()];
    return flip ? conj(value) : value;
  };
  int k = 0;
  CRUNCH_ROLLED
  for (; k + packet <= terms; k += packet) {
    T column[packet];
    CRUNCH_UNROLL
    for (int i = 0; i < packet; ++i) column[i] = factor(k + i);
    CRUNCH_UNROLL
    for (int h = 0; h < Height; ++h) {
      const Packet<T> row = *reinterpret_cast<const Packet<T>*>(a + h * row_step + k);
      CRUNCH_UNROLL
      for (int i = 0; i < packet; ++i) sums[h] = mul_add(row.values[i], column[i], sums[h]);
    }
  }
  CRUNCH_ROLLED
  for (; k < terms; ++k) {
    CRUNCH_UNROLL
    for (int h = 0; h < Height; ++h) sums[h] = mul_add(a[h * row_step + k], factor(k), sums[h]);
  }
}

}  // namespace detail

/// Computes `tile_of(crew)` for each crew. `Height` is the plan's, and `Long` whether it sums more than
/// `max_block_terms`. All `plan.crews.lanes()` lanes must call it, with `plan.crews.pitch` elements of
/// `scratch` for each crew.
template <int Height, bool Long, class T, class TileOf>
CRUNCH_INLINE void team_matmul(const CrewLanes& crews, const MatmulPlan& plan, const MatmulWalks& walks,
                               const TileOf& tile_of, T* scratch) {
  struct Sums {
    T block[Height];
  };
  Private<Sums, Crews::max_lanes> sums;
  [[maybe_unused]] Private<Wide<T>[Long ? Height : 1][max_sum_levels], Crews::max_lanes> open;
  const auto in_team = [](int crew, const Worker& lane)
                           CRUNCH_INLINED { return Worker{crew * lane.count + lane.rank}; };
  const auto own = [&](int crew, const Worker& lane)
                       CRUNCH_INLINED -> Sums& { return sums[in_team(crew, lane)]; };
  const auto a_of = [&](int crew) CRUNCH_INLINED { return scratch + crew * plan.crews.pitch; };
  const auto b_of = [&](int crew) CRUNCH_INLINED { return a_of(crew) + plan.tile_rows() * plan.a_pitch; };

  crews.each([&](int crew, const Worker& lane) CRUNCH_INLINED { own(crew, lane) = {}; });
  CRUNCH_ROLLED
  for (Index first = 0; first < plan.options.inner; first += plan.chunk) {
    const int terms = static_cast<int>(std::min<Index>(plan.chunk, plan.options.inner - first));
    if (first > 0) crews.barrier();
    crews.phase([&](int crew, const Worker& lane) CRUNCH_INLINED {
      const MatmulTile<T> tile = tile_of(crew);
      walks.a.fetch(lane, {tile.size[0], terms}, tile.a + first * walks.a.stride(1),
                    [&](int i, int k) CRUNCH_INLINED -> T& { return a_of(crew)[i * plan.a_pitch + k]; });
      walks.b.fetch(lane, {terms, tile.size[1]}, tile.b + first * walks.b.stride(0),
                    [&](int k, int j)
                        CRUNCH_INLINED -> T& { return b_of(crew)[k * plan.tile_columns.value() + j]; });
      await_copies();
    });
    crews.each([&](int crew, const Worker& lane) CRUNCH_INLINED {
      const Division place = plan.tile_columns.divide(lane.rank);
      Sums& sum = own(crew, lane);
      detail::add_products(plan, a_of(crew) + place.quotient * plan.a_pitch, b_of(crew) + place.remainder,
                           terms, sum.block);
      if constexpr (Long) {
        constexpr Index block_terms = MatmulPlan::long_block_terms;
        const bool is_last = first + terms == plan.options.inner;
        if (!is_last && (first + terms) % block_terms != 0) return;
        CRUNCH_UNROLL
        for (int h = 0; h < Height; ++h) {
          const Wide<T> total =
              add_block(open[in_team(crew, lane)][h], first / block_terms,
                        ceil_div(plan.options.inner, block_terms), scalar_cast<Wide<T>>(sum.block[h]));
          sum.block[h] = is_last ? scalar_cast<T>(total) : T{};
        }
      }
    });
  }

  crews.each([&](int crew, const Worker& lane) CRUNCH_INLINED {
    const Division place = plan.tile_columns.divide(lane.rank);
    const MatmulTile<T> tile = tile_of(crew);
    const Sums& sum = own(crew, lane);
    if (place.remainder >= tile.size[1]) return;
    T* element = tile.out + place.quotient * walks.out_strides[0] + place.remainder * walks.out_strides[1];
    CRUNCH_UNROLL
    for (int h = 0; h < Height; ++h, element += plan.groups * walks.out_strides[0]) {
      const T value = sum.block[h];
      // conj(A) B is the conjugate of A conj(B), which leaves the many reads of A as they are.
      if (place.quotient + h * plan.groups < tile.size[0])
        *element = plan.options.conjugate_a ? conj(value) : value;
    }
  });
}

}  // namespace crunch
