// The Gram matrix of a few columns in single precision, on the tensor cores and in double. Both factors of
// AᵀA lie alike in a warp's registers, so rows go there straight from memory, with no scratch or barrier.
//
// Rows of up to 8 reals are folded: several successive ones lie side by side as one, and the blocks on the
// diagonal of that Gram matrix add up to the wanted one.

#include "crunch/blas/detail/gram_kernel.hpp"
#include "crunch/blas/gpu/narrow_sums.hpp"
#include "crunch/team/detail/instructions/read_ahead.hpp"
#include "crunch/team/detail/instructions/read_only.hpp"

namespace crunch::detail::gram {
namespace {

template <class T, class Sums>
struct NarrowKernel {
  using Element = typename Sums::Element;
  static constexpr int side = Sums::side;
  static constexpr int max_lanes = 4 * warp_lanes;
  static constexpr int registers = Sums::registers;
  static constexpr int depth = Sums::depth;
  static constexpr int parts = sizeof(T) / sizeof(Element);

  Operands<T> operands;
  Batch<operand_count> blocks;
  /// Those that share a block of rows. A team may have several such crews.
  Divisor warps;
  Divisor columns;
  /// The `Element`s of a row.
  Divisor width;
  int folds;

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    const int crews = warps.divide(lanes.count() / warp_lanes).quotient;
    // Calls `body(warp, share, block, totals)`, where `share` ranks the warp within its crew.
    const auto each_warp = [&](const auto& body) CRUNCH_INLINED {
      for_each_warp(lanes.opaque(), [&](const Warp& warp) CRUNCH_INLINED {
        const auto [crew, rank] = warps.divide(warp.rank);
        const int block = lanes.team().rank * crews + crew;
        if (block < blocks.count)
          body(warp, Worker{rank, warps.value()}, block,
               scratch[Slot<double>{}] + crew * Sums::scratch_elements);
      });
    };
    WarpPrivate<Sums, max_lanes> sums;
    each_warp([&](const Warp& warp, const Worker& share, int block, double* /*totals*/)
                  CRUNCH_INLINED { accumulate(warp, share, blocks(block), sums[warp]); });
    CRUNCH_ROLLED
    for (int turn = 0; turn < warps.value(); ++turn) {
      each_warp([&](const Warp& warp, const Worker& share, int /*block*/, double* totals) CRUNCH_INLINED {
        if (share.rank == turn) deposit(warp, turn == 0, sums[warp], totals);
      });
      lanes.barrier();
    }
    each_warp([&](const Warp& warp, const Worker& share, int block, const double* totals) CRUNCH_INLINED {
      const At at = blocks(block);
      warp.each([&](FragmentPlace place) CRUNCH_INLINED {
        store({share.rank * warp_lanes + place.lane(), share.count * warp_lanes}, at, totals);
      });
    });
  }

 private:
  /// A lane's way down its column of each block.
  struct Cursor {
    const Element* next[side];
    /// The rows from its own on. Only folded rows make these differ.
    int rows_left[side == 2 ? 2 : 1];
  };

  [[nodiscard]] CRUNCH_INLINE int fold_count() const { return side == 2 ? folds : 1; }

  /// The warps take turns, `depth` steps at a time. Lines beyond the last column repeat it.
  CRUNCH_INLINE void accumulate(const Warp& warp, const Worker& share, const At& at, Sums& sums) const {
    const int rows = operands.rows_of_block(at);
    const int step_rows = 4 * fold_count();
    const Index step = step_rows * operands.a_strides[0] * parts;
    const int first = share.rank * depth * step_rows;
    const int round_rows = share.count * depth * step_rows;
    Fragment<Cursor> cursors;
    warp.each([&](FragmentPlace place) CRUNCH_INLINED {
      CRUNCH_UNROLL
      for (int block = 0; block < side; ++block) {
        const int line = std::min(8 * block + place.line, fold_count() * width.value() - 1);
        const auto [fold, real] = side == 2 ? width.divide(line) : Division{0, line};
        const int row = first + place.term * fold_count() + fold;
        const T* const element =
            operands.a + at[matrix] + row * operands.a_strides[0] + real / parts * operands.a_strides[1];
        cursors[place].next[block] = reinterpret_cast<const Element*>(element) + real % parts;
        cursors[place].rows_left[side == 2 ? block : 0] = rows - row;
      }
    });
    Fragment<Element[side]> loaded[depth];
    // Starts the loads of a bundle of steps, for the turn that begins `done` rows after the warp's first.
    const auto load = [&](int done, int bundle) CRUNCH_INLINED {
      warp.each([&](FragmentPlace place) CRUNCH_INLINED {
        Cursor& cursor = cursors[place];
        CRUNCH_UNROLL
        for (int d = bundle; d < bundle + Sums::bundle; ++d) {
          CRUNCH_UNROLL
          for (int block = 0; block < side; ++block) {
            const bool exists = done + d * step_rows < cursor.rows_left[side == 2 ? block : 0];
            loaded[d][place][block] = exists ? read_only(cursor.next[block]) : Element{};
            cursor.next[block] += d + 1 < depth ? step : step * ((share.count - 1) * depth + 1);
          }
        }
      });
    };
    CRUNCH_UNROLL
    for (int bundle = 0; bundle < depth; bundle += Sums::bundle) load(0, bundle);
    for (int round = 1; round < Sums::ahead; ++round)
      ask_for_rows(warp, at, first + round * round_rows, rows);
    CRUNCH_ROLLED
    for (int done = 0; first + done < rows; done += round_rows) {
      ask_for_rows(warp, at, first + done + Sums::ahead * round_rows, rows);
      CRUNCH_UNROLL
      for (int bundle = 0; bundle < depth; bundle += Sums::bundle) {
        CRUNCH_UNROLL
        for (int d = bundle; d < bundle + Sums::bundle; ++d) sums.add(warp, loaded[d]);
        load(done + round_rows, bundle);
      }
    }
  }

  /// Registers hold too few rows to hide the wait for memory. So the second cache is asked for those of a
  /// later turn, if they lie in one piece.
  CRUNCH_INLINE void ask_for_rows(const Warp& warp, const At& at, int first, int rows) const {
    constexpr int line = 128 / sizeof(T);
    if (operands.a_strides[0] != operands.columns || operands.a_strides[1] != 1) return;
    const int end = std::min(first + 4 * depth * fold_count(), rows) * operands.columns;
    warp.each([&](FragmentPlace place) CRUNCH_INLINED {
      CRUNCH_UNROLL
      for (int k = 0; k < ceil_div(depth * side * int{sizeof(Element)}, 128); ++k) {
        const int element = first * operands.columns + (k * warp_lanes + place.lane()) * line;
        if (element < end) ask_cache_for(operands.a + at[matrix] + element);
      }
    });
  }

  CRUNCH_INLINE static void deposit(const Warp& warp, bool is_first, const Sums& sums, double* totals) {
    warp.each([&](FragmentPlace place) CRUNCH_INLINED {
      sums.for_each(place, [&](int index, double sum)
                               CRUNCH_INLINED { totals[index] = is_first ? sum : totals[index] + sum; });
    });
  }

  /// A short matrix spends much of its time here, so a plain result is written row by row.
  CRUNCH_INLINE void store(const Worker& lane, const At& at, const double* totals) const {
    const auto& finish = operands.finish;
    const int n = operands.columns;
    if (operands.sums != nullptr || finish.scaling.scaled || finish.scaling.addend != nullptr ||
        finish.triangle != Triangle::full) {
      for_each_index(lane, triangle_size(n), [&](int element) CRUNCH_INLINED {
        const auto [i, j] = triangle_place(element);
        operands.store(at, i, j, unfolded(totals, i, j));
      });
      return;
    }
    CRUNCH_UNROLL_BY(4)
    for (int element = lane.rank; element < n * n; element += lane.count) {
      const auto [i, j] = columns.divide(element);
      T sum = scalar_cast<T>(unfolded(totals, std::max(i, j), std::min(i, j)));
      if constexpr (is_complex<T>) sum.im = !finish.hermitian || i > j ? sum.im : i == j ? 0 : -sum.im;
      finish.out[at[result] + i * finish.out_strides[0] + j * finish.out_strides[1]] = sum;
    }
  }

  /// For an element of the lower triangle.
  [[nodiscard]] CRUNCH_INLINE Wide<T> unfolded(const double* totals, int i, int j) const {
    return Sums::element(totals, i, j, fold_count(), width.value(), operands.conjugate);
  }
};

template <class Sums, class T>
void launch_sums(const ExecutionSpace& space, const Machine& machine, int warps, const Operands<T>& operands,
                 const BatchAxes<operand_count>& axes) {
  using Narrow = NarrowKernel<T, Sums>;
  const int width = operands.columns * Narrow::parts;
  // A GPU can't start teams as fast as they finish short and narrow matrices.
  const int crews = Sums::scratch_elements <= triangle_size(24) ? Narrow::max_lanes / warp_lanes / warps : 1;
  const int bytes = crews * Sums::scratch_elements * int{sizeof(double)};
  for (const Batch<operand_count>& blocks : axes.batches()) {
    launch_teams("crunch::gram::narrow", space,
                 {ceil_div(blocks.count, crews), crews * warps * warp_lanes, bytes, machine.lane_order},
                 Narrow{operands, blocks, Divisor(warps), Divisor(operands.columns), Divisor(width),
                        8 * Sums::side / width});
  }
}

}  // namespace

template <class T>
void launch_narrow(const ExecutionSpace& space, const Machine& machine, int warps,
                   const Operands<T>& operands, const BatchAxes<operand_count>& axes) {
  const auto launch = [&]<class Sums>(std::type_identity<Sums>) {
    launch_sums<Sums>(space, machine, warps, operands, axes);
  };
  const int blocks = ceil_div(operands.columns, 8);
  if (blocks == 1) return launch(std::type_identity<RealSums<T, 2>>{});
  with_constant<2, most_narrow_columns / 8 + 1>(blocks, [&]<int Side>(Constant<Side>) {
    if constexpr (!is_complex<T>) {
      launch(std::type_identity<RealSums<T, Side>>{});
    } else if (operands.conjugate == Conjugate::none) {
      launch(std::type_identity<GaussSums<Side, false>>{});
    } else {
      launch(std::type_identity<GaussSums<Side, true>>{});
    }
  });
}

template void launch_narrow(const ExecutionSpace&, const Machine&, int, const Operands<f32>&,
                            const BatchAxes<operand_count>&);
template void launch_narrow(const ExecutionSpace&, const Machine&, int, const Operands<c64>&,
                            const BatchAxes<operand_count>&);

}  // namespace crunch::detail::gram
