#include "crunch/blas/detail/matmul_tensor_plan.hpp"
#include "crunch/blas/detail/matmul_tiles.hpp"
#include "crunch/blas/gpu/staged_factor.hpp"
#include "crunch/core/constant.hpp"
#include "crunch/core/packet.hpp"
#include "crunch/team/detail/instructions/tensor_cores.hpp"

namespace crunch::detail::matmul {
namespace {

template <class T, bool IsWide>
struct TensorKernel {
  static constexpr int max_lanes = TensorPlan::max_lanes;
  static constexpr bool large_scratch = true;
  static constexpr int registers = IsWide ? 255 : sizeof(T) == 16 ? 168 : 128;

  TensorPlan plan;
  MatmulOptions options;
  const T* a;
  const T* b;
  T* out;
  StagedFactor<T> rows;
  StagedFactor<T> columns;
  std::array<Index, 2> out_strides;
  /// Whether a lane can store its two neighbouring elements at once.
  bool stores_pairs;
  Batch<operand_count> tiles;

  [[nodiscard]] CRUNCH_INLINE int stage_elements() const { return rows.elements() + columns.elements(); }

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    const Offsets<operand_count> at = tiles(lanes.team().rank);
    const Point<2> size{static_cast<int>(std::min<Index>(plan.tile[0], options.rows - at[first_row])),
                        static_cast<int>(std::min<Index>(plan.tile[1], options.columns - at[first_column]))};
    const auto inner = static_cast<int>(options.inner);
    const auto stage = [&](int turn)
                           CRUNCH_INLINED { return scratch[Slot<T>{}] + (turn & 1) * stage_elements(); };
    Private<typename StagedFactor<T>::Cursor[2], max_lanes> cursors;
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      cursors[lane][0] = rows.cursor(lane, a + at[left]);
      cursors[lane][1] = columns.cursor(lane, b + at[right]);
    });
    WarpPrivate<Share, max_lanes> shares;
    for_each_warp(lanes, [&](const Warp& warp) CRUNCH_INLINED { take_share(warp, size, shares[warp]); });
    CRUNCH_ROLLED
    for (int turn = -1, first = -plan.chunk; first < inner; ++turn, first += plan.chunk) {
      if (turn >= 0) lanes.phase([](const Worker& /*lane*/) { await_copies(); });
      const int next = first + plan.chunk;
      lanes.each([&](const Worker& lane) CRUNCH_INLINED {
        if (next >= inner) return;
        const int terms = std::min(plan.chunk, inner - next);
        rows.fetch(lane, cursors[lane][0], size[0], terms, stage(turn + 1));
        columns.fetch(lane, cursors[lane][1], size[1], terms, stage(turn + 1) + rows.elements());
      });
      if (turn < 0) continue;
      for_each_warp(lanes, [&](const Warp& warp) CRUNCH_INLINED {
        multiply(warp, stage(turn), std::min(plan.chunk, inner - first), shares[warp]);
      });
    }
    for_each_warp(lanes.opaque(), [&](const Warp& warp) CRUNCH_INLINED {
      store(warp, size, shares[warp].sums, out + at[result]);
    });
  }

 private:
  static constexpr int down = TensorPlan::blocks_down;
  static constexpr int across = TensorPlan::blocks_across(is_complex<T>, IsWide);
  using Sums = TensorProduct<T>[down][across];

  /// A warp's part of the tile.
  struct Share {
    Sums sums;
    /// Numbers how many blocks it has down and across. Negative if it has none.
    int form;
    /// Of each lane's first elements of A and B, in a stage of scratch.
    Fragment<int[2]> places;
  };

  /// The first row of a warp's block `i` down, and the first column of its block `j` across.
  [[nodiscard]] CRUNCH_INLINE int top_of(const Warp& warp, int i) const {
    return 16 * (plan.warps_across.divide(warp.rank).quotient + i * plan.warps_down);
  }
  [[nodiscard]] CRUNCH_INLINE int side_of(const Warp& warp, int j) const {
    return 8 * (plan.warps_across.divide(warp.rank).remainder + j * plan.warps_across.value());
  }

  CRUNCH_INLINE void take_share(const Warp& warp, const Point<2>& size, Share& share) const {
    int height = 0;
    int width = 0;
    CRUNCH_UNROLL
    for (int k = 0; k < across; ++k) {
      height += k < down && top_of(warp, k) < size[0] ? 1 : 0;
      width += side_of(warp, k) < size[1] ? 1 : 0;
    }
    share.form = opaque(width == 0 ? -1 : (height - 1) * across + width - 1);
    warp.each([&](FragmentPlace place) CRUNCH_INLINED {
      share.places[place][0] = opaque(rows.place(top_of(warp, 0) + place.line, place.term));
      share.places[place][1] =
          opaque(rows.elements() + columns.place(side_of(warp, 0) + place.line, place.term));
    });
  }

  /// The loop over the terms is compiled for each form of a share, so it has no branch.
  CRUNCH_INLINE void multiply(const Warp& warp, const T* staged, int terms, Share& share) const {
    if (share.form < 0) return;
    with_constant<0, down * across>(share.form, [&]<int Form>(Constant<Form>) CRUNCH_INLINED {
      multiply_blocks<Form / across + 1, Form % across + 1>(warp, staged, terms, share);
    });
  }

  template <int Height, int Width>
  CRUNCH_INLINE void multiply_blocks(const Warp& warp, const T* staged, int terms, Share& share) const {
    Sums& sums = share.sums;
    CRUNCH_UNROLL_BY(2)
    for (int k = 0; k < terms; k += 4) {
      TensorFactor<T> from_a[2 * Height];
      TensorFactor<T> from_b[Width];
      warp.each([&](FragmentPlace place) CRUNCH_INLINED {
        CRUNCH_UNROLL
        for (int i = 0; i < 2 * Height; ++i) {
          const int further = rows.place(i / 2 * 16 * plan.warps_down + i % 2 * 8, k);
          from_a[i].set(place, rows.value(staged[share.places[place][0] + further]));
        }
        CRUNCH_UNROLL
        for (int j = 0; j < Width; ++j) {
          const int further = columns.place(j * 8 * plan.warps_across.value(), k);
          from_b[j].set(place, columns.value(staged[share.places[place][1] + further]));
        }
      });
      CRUNCH_UNROLL
      for (int block = 0; block < Height * Width; ++block) {
        const int i = block / Width;
        sums[i][block % Width].add(warp, from_a[2 * i], from_a[2 * i + 1], from_b[block % Width]);
      }
    }
  }

  CRUNCH_INLINE void store(const Warp& warp, const Point<2>& size, const Sums& sums, T* corner) const {
    warp.each([&](FragmentPlace place) CRUNCH_INLINED {
      CRUNCH_UNROLL
      for (int i = 0; i < 2 * down; ++i) {
        const int row = top_of(warp, i / 2) + 8 * (i % 2) + place.line;
        CRUNCH_UNROLL
        for (int j = 0; j < across; ++j) {
          const int column = side_of(warp, j) + 2 * place.term;
          if (row >= size[0] || column >= size[1]) continue;
          const Packet<T, 2> pair{{scalar_cast<T>(sums[i / 2][j](place, i % 2, 0)),
                                   scalar_cast<T>(sums[i / 2][j](place, i % 2, 1))}};
          T* const to = corner + row * out_strides[0] + column * out_strides[1];
          if (stores_pairs) {
            *reinterpret_cast<Packet<T, 2>*>(to) = pair;
            continue;
          }
          *to = pair.values[0];
          if (column + 1 < size[1]) to[out_strides[1]] = pair.values[1];
        }
      }
    });
  }
};

template <bool IsWide, class T>
void launch_tensor_kernel(const ExecutionSpace& space, const TensorPlan& plan, const MatmulOptions& options,
                          const Strided<const T>& a, const Strided<const T>& b, const Strided<T>& out,
                          LaneOrder lane_order) {
  const auto is_even = [](Index number) { return number % 2 == 0; };
  const bool stores_pairs = out.strides.back() == 1 && is_even(options.columns) &&
                            std::all_of(out.strides.begin(), out.strides.end() - 1, is_even) &&
                            reinterpret_cast<std::uintptr_t>(out.data) % alignof(Packet<T, 2>) == 0;
  for (const Batch<operand_count>& tiles : tile_axes(plan.tile, a, b, out).batches()) {
    const TensorKernel<T, IsWide> kernel{plan,
                                         options,
                                         a.data,
                                         b.data,
                                         out.data,
                                         {a, plan.tile[0], plan, options.conjugate_a},
                                         {b.transposed(), plan.tile[1], plan, options.conjugate_b},
                                         {out.strides.end()[-2], out.strides.back()},
                                         stores_pairs,
                                         tiles};
    const int bytes = (plan.chunk < options.inner ? 2 : 1) * kernel.stage_elements() * int{sizeof(T)};
    launch_teams("crunch::matmul::tensor_cores", space, {tiles.count, plan.lanes(), bytes, lane_order},
                 kernel);
  }
}

}  // namespace

template <class T>
void launch_on_tensor_cores(const ExecutionSpace& space, const TensorPlan& plan, const MatmulOptions& options,
                            const Strided<const T>& a, const Strided<const T>& b, const Strided<T>& out,
                            LaneOrder lane_order) {
  if constexpr (sizeof(T) == 16) {
    if (plan.is_wide) return launch_tensor_kernel<true>(space, plan, options, a, b, out, lane_order);
  }
  launch_tensor_kernel<false>(space, plan, options, a, b, out, lane_order);
}

#define CRUNCH_FOR_TYPE(T)                                                                                  \
  template void launch_on_tensor_cores(const ExecutionSpace&, const TensorPlan&, const MatmulOptions&,      \
                                       const Strided<const T>&, const Strided<const T>&, const Strided<T>&, \
                                       LaneOrder)

CRUNCH_FOR_TYPE(f32);
CRUNCH_FOR_TYPE(f64);
CRUNCH_FOR_TYPE(c64);
CRUNCH_FOR_TYPE(c128);

#undef CRUNCH_FOR_TYPE

}  // namespace crunch::detail::matmul
