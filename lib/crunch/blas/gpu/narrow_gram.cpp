// The Gram matrix of a few columns in single precision, on the tensor cores and in double. Both factors of
// AᵀA lie alike in a warp's registers, so rows go there straight from memory, with no scratch or barrier.
//
// A complex matrix is a real one twice as wide. Rows of up to 8 reals are folded: several successive ones lie
// side by side as one, and the blocks on the diagonal of that Gram matrix add up to the wanted one.

#include "crunch/blas/detail/gram_kernel.hpp"
#include "crunch/team/detail/instructions/read_ahead.hpp"
#include "crunch/team/detail/instructions/read_only.hpp"
#include "crunch/team/detail/instructions/tensor_cores.hpp"

namespace crunch::detail::gram {
namespace {

/// The blocks of 8 by 8 that one instruction computes. `lower` is negative if one is left over.
struct BlockPair {
  int upper = -1;
  int lower = -1;
  int column = 0;
};

/// Pair `number` of those that cover a symmetric matrix of `side` blocks. They follow the columns of the
/// lower triangle. Of two columns with an odd number of blocks, the first gives one to the second, in mirror
/// image.
CRUNCH_INLINE constexpr BlockPair block_pair(int side, int number) {
  BlockPair pair;
  for (int column = 0; column < side; ++column) {
    const int odd_before = column / 2;
    const bool is_odd = (side - column) % 2 == 1;
    const bool takes = is_odd && odd_before % 2 == 1;
    for (int row = takes ? column - 2 : column; row < side; ++row) {
      if (row == column - 1 || (is_odd && !takes && row == column + 2)) continue;
      if (pair.upper < 0) {
        pair = BlockPair{row, -1, column};
      } else if (number-- > 0) {
        pair = BlockPair{};
      } else {
        return BlockPair{pair.upper, row, column};
      }
    }
  }
  return pair;
}

/// A folded row has up to `8 * Side` reals.
template <class T, int Side>
struct NarrowKernel {
  static constexpr int max_lanes = 4 * warp_lanes;
  static constexpr int registers = Side == 2 ? 64 : Side == 3 ? 80 : Side <= 5 ? 128 : Side == 6 ? 168 : 255;
  /// The steps of four folded rows that a warp loads before it multiplies any.
  static constexpr int depth = Side == 2 || Side == 4 || Side == 7 ? 8 : 6;
  static constexpr int parts = is_complex<T> ? 2 : 1;
  static constexpr int pairs = (Side * (Side + 1) / 2 + 1) / 2;

  /// The sums of a block of rows in scratch: a lower triangle, which is packed by rows.
  static constexpr int triangle_elements = triangle_size(8 * Side);

  Operands<T> operands;
  Batch<operand_count> blocks;
  /// Those that share a block of rows. A team may have several such crews.
  Divisor warps;
  Divisor columns;
  Divisor reals;
  int folds;
  /// How many of its turns ahead a warp asks the cache for rows, if at all.
  int ahead;

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    const int crews = warps.divide(lanes.count() / warp_lanes).quotient;
    // Calls `body(warp, share, block, triangle)`, where `share` ranks the warp within its crew.
    const auto each_warp = [&](const auto& body) CRUNCH_INLINED {
      for_each_warp(lanes.opaque(), [&](const Warp& warp) CRUNCH_INLINED {
        const auto [crew, rank] = warps.divide(warp.rank);
        const int block = lanes.team().rank * crews + crew;
        if (block < blocks.count)
          body(warp, Worker{rank, warps.value()}, block, scratch[Slot<double>{}] + crew * triangle_elements);
      });
    };
    WarpPrivate<Sums, max_lanes> sums;
    each_warp([&](const Warp& warp, const Worker& share, int block, double* /*triangle*/)
                  CRUNCH_INLINED { accumulate(warp, share, blocks(block), sums[warp]); });
    CRUNCH_ROLLED
    for (int turn = 0; turn < warps.value(); ++turn) {
      each_warp([&](const Warp& warp, const Worker& share, int /*block*/, double* triangle) CRUNCH_INLINED {
        if (share.rank == turn) deposit(warp, turn == 0, sums[warp], triangle);
      });
      lanes.barrier();
    }
    each_warp([&](const Warp& warp, const Worker& share, int block, const double* triangle) CRUNCH_INLINED {
      const At at = blocks(block);
      warp.each([&](FragmentPlace place) CRUNCH_INLINED {
        store({share.rank * warp_lanes + place.lane(), share.count * warp_lanes}, at, triangle);
      });
    });
  }

 private:
  using Sums = TensorSums[pairs];

  /// A lane's way down its column of each block.
  struct Cursor {
    const float* next[Side];
    /// The rows from its own on. Only folded rows make these differ.
    int rows_left[Side == 2 ? 2 : 1];
  };

  [[nodiscard]] CRUNCH_INLINE int fold_count() const { return Side == 2 ? folds : 1; }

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
      for (int block = 0; block < Side; ++block) {
        const int line = std::min(8 * block + place.line, fold_count() * reals.value() - 1);
        const auto [fold, real] = Side == 2 ? reals.divide(line) : Division{0, line};
        const int row = first + place.term * fold_count() + fold;
        const T* const element =
            operands.a + at[matrix] + row * operands.a_strides[0] + real / parts * operands.a_strides[1];
        cursors[place].next[block] = reinterpret_cast<const float*>(element) + real % parts;
        cursors[place].rows_left[Side == 2 ? block : 0] = rows - row;
      }
    });
    for (int round = 1; round < ahead; ++round) ask_for_rows(warp, at, first + round * round_rows, rows);
    CRUNCH_ROLLED
    for (int done = 0; first + done < rows; done += round_rows) {
      Fragment<float[depth][Side]> loaded;
      warp.each([&](FragmentPlace place) CRUNCH_INLINED {
        Cursor& cursor = cursors[place];
        CRUNCH_UNROLL
        for (int d = 0; d < depth; ++d) {
          CRUNCH_UNROLL
          for (int block = 0; block < Side; ++block) {
            const bool exists = done + d * step_rows < cursor.rows_left[Side == 2 ? block : 0];
            loaded[place][d][block] = exists ? read_only(cursor.next[block]) : 0;
            cursor.next[block] += d + 1 < depth ? step : step * ((share.count - 1) * depth + 1);
          }
        }
      });
      if (ahead > 0) ask_for_rows(warp, at, first + done + ahead * round_rows, rows);
      CRUNCH_UNROLL
      for (int d = 0; d < depth; ++d) {
        Fragment<double> factors[Side];
        warp.each([&](FragmentPlace place) CRUNCH_INLINED {
          CRUNCH_UNROLL
          for (int block = 0; block < Side; ++block) factors[block][place] = loaded[place][d][block];
        });
        for_each_constant<0, pairs>([&]<int Number>(Constant<Number>) CRUNCH_INLINED {
          constexpr BlockPair pair = block_pair(Side, Number);
          sums[Number].add(factors[pair.upper], factors[pair.lower < 0 ? pair.upper : pair.lower],
                           factors[pair.column]);
        });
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
      for (int k = 0; k < ceil_div(depth * Side, warp_lanes); ++k) {
        const int element = first * operands.columns + (k * warp_lanes + place.lane()) * line;
        if (element < end) ask_cache_for(operands.a + at[matrix] + element);
      }
    });
  }

  CRUNCH_INLINE static void deposit(const Warp& warp, bool is_first, const Sums& sums, double* triangle) {
    warp.each([&](FragmentPlace place) CRUNCH_INLINED {
      for_each_constant<0, 2 * pairs>([&]<int Half>(Constant<Half>) CRUNCH_INLINED {
        constexpr BlockPair pair = block_pair(Side, Half / 2);
        constexpr int block = Half % 2 == 0 ? pair.upper : pair.lower;
        CRUNCH_UNROLL
        for (int e = 0; e < 2; ++e) {
          const int i = 8 * block + place.line;
          const int j = 8 * pair.column + 2 * place.term + e;
          if (block < 0 || (block == pair.column && i < j)) continue;
          double& total = triangle[block < pair.column ? triangle_size(j) + i : triangle_size(i) + j];
          total = (is_first ? 0 : total) + sums[Half / 2](place, Half % 2, e);
        }
      });
    });
  }

  /// A short matrix spends much of its time here, so a plain result is written row by row.
  CRUNCH_INLINE void store(const Worker& lane, const At& at, const double* triangle) const {
    const auto& finish = operands.finish;
    const int n = operands.columns;
    if (operands.sums != nullptr || finish.scaling.scaled || finish.scaling.addend != nullptr ||
        finish.triangle != Triangle::full) {
      for_each_index(lane, triangle_size(n), [&](int element) CRUNCH_INLINED {
        const auto [i, j] = triangle_place(element);
        operands.store(at, i, j, unfolded(triangle, i, j));
      });
      return;
    }
    CRUNCH_UNROLL_BY(4)
    for (int element = lane.rank; element < n * n; element += lane.count) {
      const auto [i, j] = columns.divide(element);
      T sum = scalar_cast<T>(unfolded(triangle, std::max(i, j), std::min(i, j)));
      if constexpr (is_complex<T>) sum.im = !finish.hermitian || i > j ? sum.im : i == j ? 0 : -sum.im;
      finish.out[at[result] + i * finish.out_strides[0] + j * finish.out_strides[1]] = sum;
    }
  }

  /// For an element of the lower triangle.
  [[nodiscard]] CRUNCH_INLINE Wide<T> unfolded(const double* triangle, int i, int j) const {
    double totals[parts][parts] = {};
    for (int fold = 0; fold < fold_count(); ++fold) {
      CRUNCH_UNROLL
      for (int p = 0; p < parts * parts; ++p) {
        const int row = fold * reals.value() + parts * i + p / parts;
        const int column = fold * reals.value() + parts * j + p % parts;
        totals[p / parts][p % parts] +=
            triangle[triangle_size(std::max(row, column)) + std::min(row, column)];
      }
    }
    return combine_parts(totals, operands.conjugate);
  }
};

}  // namespace

template <class T>
void launch_narrow(const ExecutionSpace& space, const Machine& machine, int warps,
                   const Operands<T>& operands, const BatchAxes<operand_count>& axes) {
  constexpr int parts = is_complex<T> ? 2 : 1;
  const int reals = operands.columns * parts;
  const int side = std::max(ceil_div(reals, 8), 2);
  const int turns_ahead = 2;
  for_each_constant<2, most_narrow_columns * parts / 8 + 1>([&]<int Side>(Constant<Side>) {
    if (Side != side) return;
    using Narrow = NarrowKernel<T, Side>;
    // A GPU can't start teams as fast as they finish short and narrow matrices.
    const int crews = Side <= 3 ? Narrow::max_lanes / warp_lanes / warps : 1;
    const int bytes = crews * Narrow::triangle_elements * int{sizeof(double)};
    for (const Batch<operand_count>& blocks : axes.batches()) {
      launch_teams("crunch::gram::narrow", space,
                   {ceil_div(blocks.count, crews), crews * warps * warp_lanes, bytes, machine.lane_order},
                   Narrow{operands, blocks, Divisor(warps), Divisor(operands.columns), Divisor(reals),
                          8 * Side / reals, turns_ahead});
    }
  });
}

template void launch_narrow(const ExecutionSpace&, const Machine&, int, const Operands<f32>&,
                            const BatchAxes<operand_count>&);
template void launch_narrow(const ExecutionSpace&, const Machine&, int, const Operands<c64>&,
                            const BatchAxes<operand_count>&);

}  // namespace crunch::detail::gram
