// A product is a sum of outer products, as a Gram matrix is. A complex operand is a real one twice as wide,
// and the four real sums of an element are combined at the end.

#include "crunch/blas/detail/matmul_tiles.hpp"
#include "crunch/blas/detail/micro_kernels.hpp"

namespace crunch::detail::matmul {

/// Pairs the elements of a part of a matrix with their places in scratch: in packets, if all are aligned.
template <class T>
class Passage {
 public:
  template <class Element>
  Passage(const Strided<Element>& array, const Point<2>& most, int lanes) {
    constexpr int size = Packet<T>::size;
    const auto is_whole = [](Index elements) { return elements % size == 0; };
    Shape strides = array.strides;
    in_packets_ = size > 1 && strides.back() == 1 && is_whole(array.shape.back()) &&
                  std::all_of(strides.begin(), strides.end() - 1, is_whole) &&
                  reinterpret_cast<std::uintptr_t>(array.data) % sizeof(Packet<T>) == 0;
    if (in_packets_) strides.end()[-2] /= size;
    walk_ = MatrixWalk(strides, {most[0], in_packets_ ? most[1] / size : most[1]}, lanes);
    row_stride_ = array.strides.end()[-2];
  }

  [[nodiscard]] CRUNCH_INLINE Index row_stride() const { return row_stride_; }

  /// Calls `move(element, place)` for the lane's elements or packets. `pitch` counts the packets of a row of
  /// `staged`.
  template <class Element, class Move>
  CRUNCH_INLINE void for_each(const Worker& lane, const Point<2>& size, Element* corner, Packet<T>* staged,
                              int pitch, const Move& move) const {
    constexpr int width = Packet<T>::size;
    using Packets = std::conditional_t<std::is_const_v<Element>, const Packet<T>, Packet<T>>;
    if (width > 1 && in_packets_) {
      walk_.for_each(lane, {size[0], size[1] / width}, reinterpret_cast<Packets*>(corner),
                     [&](int i, int j, Packets& packet)
                         CRUNCH_INLINED { move(packet, staged[i * pitch + j]); });
    } else {
      walk_.for_each(lane, size, corner, [&](int i, int j, Element& element) CRUNCH_INLINED {
        move(element, reinterpret_cast<T*>(staged)[i * pitch * width + j]);
      });
    }
  }

 private:
  MatrixWalk walk_;
  Index row_stride_;
  bool in_packets_;
};

template <class T, class Micro>
struct BlockKernel {
  using R = Real<T>;
  using Sums = Private<typename Micro::Sums, BlockPlan::max_lanes>;
  static constexpr int max_lanes = BlockPlan::max_lanes;
  static constexpr bool large_scratch = true;
  static constexpr int registers = Micro::registers;
  static constexpr int parts = is_complex<T> ? 2 : 1;
  static constexpr int side = Micro::cell_side;

  BlockPlan plan;
  MatmulOptions options;
  const T* a;
  const T* b;
  T* out;
  /// A is seen transposed.
  Passage<T> a_passage;
  Passage<T> b_passage;
  Passage<T> out_passage;
  Batch<operand_count> tiles;

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    const Offsets<operand_count> at = tiles(lanes.team().rank);
    const Point<2> size{static_cast<int>(std::min<Index>(plan.tile[0], options.rows - at[first_row])),
                        static_cast<int>(std::min<Index>(plan.tile[1], options.columns - at[first_column]))};
    Sums sums;
    accumulate(lanes, a + at[left], b + at[right], size, scratch[Slot<R>{}], sums);
    finish(lanes, out + at[result], size, scratch[Slot<Packet<T>>{}], sums);
  }

 private:
  [[nodiscard]] CRUNCH_INLINE BlockPlace block_of(const Worker& lane, const Point<2>& size) const {
    const Division place = plan.column_blocks.divide(lane.rank / Micro::lanes);
    return {place.quotient, place.remainder, plan.column_blocks.value(), {parts * size[0], parts * size[1]},
            false,          plan.row_blocks};
  }

  /// Columns of scratch past the edge of the tile keep whatever they held. Their sums are never stored.
  CRUNCH_INLINE void accumulate(const Lanes& lanes, const T* rows, const T* columns, const Point<2>& size,
                                R* reals, Sums& sums) const {
    const auto inner = static_cast<int>(options.inner);
    const auto stage = [&](int turn) CRUNCH_INLINED { return reals + (turn & 1) * plan.chunk * plan.pitch; };
    const auto fetch = [](const auto& element, auto& place) CRUNCH_INLINED { copy_async(&place, &element); };
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      CRUNCH_UNROLL
      for (int e = 0; e < Micro::cells * side * side; ++e)
        sums[lane][e / (side * side)][e / side % side][e % side] = 0;
    });
    CRUNCH_ROLLED
    for (int turn = -1, first = -plan.chunk; first < inner; ++turn, first += plan.chunk) {
      if (turn >= 0) lanes.phase([](const Worker& /*lane*/) { await_copies(); });
      const int next = first + plan.chunk;
      lanes.opaque().each([&](const Worker& lane) CRUNCH_INLINED {
        if (next >= inner) return;
        const int terms = std::min(plan.chunk, inner - next);
        auto* const staged = reinterpret_cast<Packet<T>*>(stage(turn + 1));
        a_passage.for_each(lane, {terms, size[0]}, rows + next * a_passage.row_stride(), staged,
                           plan.pitch / side, fetch);
        b_passage.for_each(lane, {terms, size[1]}, columns + next * b_passage.row_stride(),
                           staged + plan.b_start / side, plan.pitch / side, fetch);
      });
      lanes.each([&](const Worker& lane) CRUNCH_INLINED {
        const BlockPlace block = block_of(lane, size);
        if (turn < 0 || !is_wanted(block)) return;
        const BlockWork<R> work{
            stage(turn), stage(turn) + plan.b_start, plan.pitch, std::min(plan.chunk, inner - first), 0, 1};
        Micro::add(work, block, lane.rank % Micro::lanes, sums[lane]);
      });
    }
  }

  /// A block's first cell is its least.
  [[nodiscard]] CRUNCH_INLINE bool is_wanted(const BlockPlace& block) const {
    const Point<2> corner = Micro::cell_place(block, 0, 0);
    return block.row < plan.row_blocks && corner[0] * side < block.widths[0] &&
           corner[1] * side < block.widths[1];
  }

  CRUNCH_INLINE void finish(const Lanes& lanes, T* corner, const Point<2>& size, Packet<T>* band,
                            Sums& sums) const {
    CRUNCH_ROLLED
    for (int top = 0; top < size[0]; top += plan.band_rows) {
      const int rows = std::min(plan.band_rows, size[0] - top);
      lanes.barrier();
      lanes.opaque().phase([&](const Worker& lane) CRUNCH_INLINED {
        const BlockPlace block = block_of(lane, size);
        if (!is_wanted(block)) return;
        CRUNCH_UNROLL
        for (int cell = 0; cell < Micro::cells; ++cell) {
          const Point<2> place = Micro::cell_place(block, lane.rank % Micro::lanes, cell);
          CRUNCH_UNROLL
          for (int i = 0; i < side / parts; ++i) {
            const int row = place[0] * (side / parts) + i - top;
            if (row >= 0 && row < rows) band[row * plan.band_pitch + place[1]] = row_of(sums[lane][cell], i);
          }
        }
      });
      lanes.each([&](const Worker& lane) CRUNCH_INLINED {
        out_passage.for_each(lane, {rows, size[1]}, corner + top * out_passage.row_stride(), band,
                             plan.band_pitch,
                             [](auto& element, const auto& place) CRUNCH_INLINED { element = place; });
      });
    }
  }

  /// Row `i` of the elements of a cell.
  [[nodiscard]] CRUNCH_INLINE Packet<T> row_of(const R (&cell)[side][side], int i) const {
    Packet<T> row;
    CRUNCH_UNROLL
    for (int j = 0; j < side / parts; ++j) {
      if constexpr (is_complex<T>) {
        const R a_sign = options.conjugate_a ? -1 : 1;
        const R b_sign = options.conjugate_b ? -1 : 1;
        row.values[j] = {mul_add(-a_sign * b_sign, cell[2 * i + 1][2 * j + 1], cell[2 * i][2 * j]),
                         mul_add(a_sign, cell[2 * i + 1][2 * j], b_sign * cell[2 * i][2 * j + 1])};
      } else {
        row.values[j] = cell[i][j];
      }
    }
    return row;
  }
};

template <class T>
void launch_in_blocks(const ExecutionSpace& space, const BlockPlan& plan, const MatmulOptions& options,
                      const Strided<const T>& a, const Strided<const T>& b, const Strided<T>& out,
                      LaneOrder lane_order) {
  const Passage<T> a_passage(a.transposed(), {plan.chunk, plan.tile[0]}, plan.lanes);
  const Passage<T> b_passage(b, {plan.chunk, plan.tile[1]}, plan.lanes);
  const Passage<T> out_passage(out, {plan.band_rows, plan.tile[1]}, plan.lanes);
  const auto launch = [&]<class Micro>(Micro) {
    for (const Batch<operand_count>& tiles : tile_axes(plan.tile, a, b, out).batches()) {
      launch_teams("crunch::matmul::blocks", space, {tiles.count, plan.lanes, plan.scratch_bytes, lane_order},
                   BlockKernel<T, Micro>{plan, options, a.data, b.data, out.data, a_passage, b_passage,
                                         out_passage, tiles});
    }
  };
  if constexpr (sizeof(Real<T>) == 8) {
    launch(MatrixMicro{});
  } else {
    plan.micro == MicroKernel::wide ? launch(LaneMicro<f32, 2>{}) : launch(LaneMicro<f32, 1>{});
  }
}

#define CRUNCH_FOR_TYPE(T)                                                                            \
  template void launch_in_blocks(const ExecutionSpace&, const BlockPlan&, const MatmulOptions&,       \
                                 const Strided<const T>&, const Strided<const T>&, const Strided<T>&, \
                                 LaneOrder)

CRUNCH_FOR_TYPE(f32);
CRUNCH_FOR_TYPE(f64);
CRUNCH_FOR_TYPE(c64);
CRUNCH_FOR_TYPE(c128);

#undef CRUNCH_FOR_TYPE

}  // namespace crunch::detail::matmul
