#include "crunch/blas/detail/matmul_tensor_plan.hpp"
#include "crunch/blas/detail/matmul_tiles.hpp"
#include "crunch/blas/gpu/staged_factor.hpp"
#include "crunch/core/constant.hpp"
#include "crunch/core/packet.hpp"
#include "crunch/team/detail/instructions/tensor_cores.hpp"

namespace crunch::detail::matmul {
namespace {

template <class T>
struct TensorKernel {
  static constexpr int max_lanes = TensorPlan::lanes;
  static constexpr bool large_scratch = true;
  static constexpr int registers = sizeof(T) == 16 ? 168 : 128;
  static constexpr int chunk = TensorPlan::chunk;
  static constexpr int down = TensorPlan::blocks_down;
  static constexpr int across = TensorPlan::blocks_across(is_complex<T>);
  using Rows = StagedFactor<T, 2 * down>;
  using Columns = StagedFactor<T, across>;
  static constexpr int stage_elements = Rows::elements + Columns::elements;

  TensorPlan plan;
  MatmulOptions options;
  const T* a;
  const T* b;
  T* out;
  Rows rows;
  Columns columns;
  std::array<Index, 2> out_strides;
  /// Whether a lane can store its two neighbouring elements at once.
  bool stores_pairs;
  Batch<operand_count> tiles;

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    const Offsets<operand_count> at = tiles(lanes.team().rank);
    const Point<2> size{static_cast<int>(std::min<Index>(plan.tile[0], options.rows - at[first_row])),
                        static_cast<int>(std::min<Index>(plan.tile[1], options.columns - at[first_column]))};
    const auto inner = static_cast<int>(options.inner);
    T* const stages = scratch[Slot<T>{}];
    Private<typename Rows::Cursor, max_lanes> in_a;
    Private<typename Columns::Cursor, max_lanes> in_b;
    const auto fetch = [&](const Worker& lane, int terms, int stage) CRUNCH_INLINED {
      rows.fetch(in_a[lane], terms, stages + stage);
      columns.fetch(in_b[lane], terms, stages + stage + Rows::elements);
    };
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      in_a[lane] = rows.cursor(lane, a + at[left], size[0]);
      in_b[lane] = columns.cursor(lane, b + at[right], size[1]);
      fetch(lane, inner, 0);
    });
    WarpPrivate<Share, max_lanes> shares;
    for_each_warp(lanes, [&](const Warp& warp) CRUNCH_INLINED { take_share(warp, size, shares[warp]); });
    CRUNCH_ROLLED
    for (int terms = inner, stage = 0; terms > 0; terms -= chunk, stage = stage_elements - stage) {
      lanes.phase([](const Worker& /*lane*/) { await_copies(); });
      if (terms > chunk)
        lanes.each([&](const Worker& lane)
                       CRUNCH_INLINED { fetch(lane, terms - chunk, stage_elements - stage); });
      for_each_warp(lanes, [&](const Warp& warp)
                               CRUNCH_INLINED { multiply(warp, stages + stage, terms, shares[warp]); });
    }
    for_each_warp(lanes.opaque(), [&](const Warp& warp) CRUNCH_INLINED {
      store(warp, size, shares[warp].sums, out + at[result]);
    });
  }

 private:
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
  [[nodiscard]] CRUNCH_INLINE static int top_of(const Warp& warp, int i) {
    return 16 * ((warp.rank >> 1) + 2 * i);
  }
  [[nodiscard]] CRUNCH_INLINE static int side_of(const Warp& warp, int j) {
    return 8 * ((warp.rank & 1) + 2 * j);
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
      share.places[place][0] =
          opaque((warp.rank >> 1) * Rows::square_elements + rows.place(place.line, place.term));
      share.places[place][1] =
          opaque(Rows::elements + columns.place(side_of(warp, 0) + place.line, place.term));
    });
  }

  /// A whole chunk is compiled for each form of a share, so it has no branch.
  CRUNCH_INLINE void multiply(const Warp& warp, const T* staged, int terms, Share& share) const {
    if (share.form < 0) return;
    with_constant<0, down * across>(share.form, [&]<int Form>(Constant<Form>) CRUNCH_INLINED {
      constexpr int height = Form / across + 1;
      constexpr int width = Form % across + 1;
      if (terms > chunk - 4) {
        CRUNCH_UNROLL
        for (int k = 0; k < chunk; k += 4) add_terms<height, width>(warp, staged, k, share);
      } else {
        CRUNCH_ROLLED
        for (int k = 0; k < terms; k += 4) add_terms<height, width>(warp, staged, k, share);
      }
    });
  }

  /// Adds the four terms from `k` on.
  template <int Height, int Width>
  CRUNCH_INLINE void add_terms(const Warp& warp, const T* staged, int k, Share& share) const {
    TensorFactor<T> from_a[2 * Height];
    TensorFactor<T> from_b[Width];
    warp.each([&](FragmentPlace place) CRUNCH_INLINED {
      CRUNCH_UNROLL
      for (int i = 0; i < 2 * Height; ++i) {
        const T* const first = staged + share.places[place][0] + rows.place(i % 2 * 8, k);
        from_a[i].set(place, rows.value(first[i / 2 * 2 * Rows::square_elements]));
      }
      const T* const first = staged + share.places[place][1] + columns.place(0, k);
      CRUNCH_UNROLL
      for (int j = 0; j < Width; ++j)
        from_b[j].set(place, columns.value(first[j * Columns::square_elements]));
    });
    CRUNCH_UNROLL
    for (int block = 0; block < Height * Width; ++block) {
      const int i = block / Width;
      share.sums[i][block % Width].add(warp, from_a[2 * i], from_a[2 * i + 1], from_b[block % Width]);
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

}  // namespace

template <class T>
void launch_on_tensor_cores(const ExecutionSpace& space, const TensorPlan& plan, const MatmulOptions& options,
                            const Strided<const T>& a, const Strided<const T>& b, const Strided<T>& out,
                            LaneOrder lane_order) {
  const auto is_even = [](Index number) { return number % 2 == 0; };
  const bool stores_pairs = out.strides.back() == 1 && is_even(options.columns) &&
                            std::all_of(out.strides.begin(), out.strides.end() - 1, is_even) &&
                            reinterpret_cast<std::uintptr_t>(out.data) % alignof(Packet<T, 2>) == 0;
  for (const Batch<operand_count>& tiles : tile_axes(plan.tile, a, b, out).batches()) {
    const TensorKernel<T> kernel{plan,
                                 options,
                                 a.data,
                                 b.data,
                                 out.data,
                                 {a, options.conjugate_a},
                                 {b.transposed(), options.conjugate_b},
                                 {out.strides.end()[-2], out.strides.back()},
                                 stores_pairs,
                                 tiles};
    const int bytes = 2 * TensorKernel<T>::stage_elements * int{sizeof(T)};
    launch_teams("crunch::matmul::tensor_cores", space, {tiles.count, TensorPlan::lanes, bytes, lane_order},
                 kernel);
  }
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
