#pragma once

// Cholesky for a large matrix in scratch, right-looking. With a panel of columns first in what is left,
//
//     [D  .]   [L  0] [I  0] [Lᴴ Mᴴ]
//     [B  C] = [M  I] [0  S] [0  I ],   D = L Lᴴ,   M = B L⁻ᴴ,   S = C - M Mᴴ,
//
// and S is factored next. Nearly all the work is in S, which any number of lanes can divide evenly, and a
// panel takes only two barriers. Each element loses the same terms as in `team_cholesky`, in the same order.

#include "crunch/solve/detail/factors.hpp"

namespace crunch {
namespace detail {

inline constexpr int cholesky_panel = 4;
/// Along each side of C. See `update_tile`.
inline constexpr int cholesky_squares = 4;

/// L, in registers. It is so small that each lane factors D for itself, sooner than wait for another.
template <class T>
class DiagonalBlock {
 public:
  /// Past the end of the matrix it repeats the last row and column, which changes none before them.
  template <class Matrix>
  CRUNCH_INLINE DiagonalBlock(const Matrix& l, int n, int first) {
    CRUNCH_UNROLL
    for (int i = 0; i < side; ++i) {
      CRUNCH_UNROLL
      for (int j = 0; j <= i; ++j) rows_[i][j] = l(std::min(first + i, n - 1), std::min(first + j, n - 1));
      divide(rows_[i], i);
      CRUNCH_UNROLL
      for (int k = 0; k < i; ++k) rows_[i][i] = mul_sub(rows_[i][k], conj(rows_[i][k]), rows_[i][i]);
      inverses_[i] = 1 / std::sqrt(real_part(rows_[i][i]));
    }
  }

  /// Turns the first `columns` of a row of B into those of M.
  CRUNCH_INLINE void divide(T (&row)[cholesky_panel], int columns = side) const {
    CRUNCH_UNROLL
    for (int j = 0; j < columns; ++j) {
      CRUNCH_UNROLL
      for (int k = 0; k < j; ++k) row[j] = mul_sub(row[k], conj(rows_[j][k]), row[j]);
      row[j] = row[j] * inverses_[j];
    }
  }

  template <class Matrix>
  CRUNCH_INLINE void store(const Matrix& l, int n, int first) const {
    CRUNCH_UNROLL
    for (int i = 1; i < side; ++i) {
      CRUNCH_UNROLL
      for (int j = 0; j <= i; ++j) {
        if (first + i < n) l(first + i, first + j) = rows_[i][j];
      }
    }
  }

 private:
  static constexpr int side = cholesky_panel;

  T rows_[side][side];
  Real<T> inverses_[side];
};

/// Turns a tile of C into S. Cut C into 4x4 squares, `step` wide: a tile is the same place in each square on
/// and below the diagonal, and begins at (`row`, `column`). So ten elements need only eight rows of M, and
/// neighbouring tiles lie side by side.
template <class T>
CRUNCH_INLINE void update_tile(const Packed<T>& l, int n, int first, int row, int column, int step) {
  constexpr int squares = cholesky_squares;
  T* rows[squares];
  const T* columns[squares];
  T sums[squares][squares];
  CRUNCH_UNROLL
  for (int i = 0; i < squares; ++i) {
    const int own = std::min(row + i * step, n - 1);
    rows[i] = &l(own, 0);
    columns[i] = &l(std::min(column + i * step, n - 1), 0);
    CRUNCH_UNROLL
    for (int j = 0; j <= i; ++j) {
      const bool exists = row + i * step < n && (j < i || column <= row);
      sums[i][j] = exists ? rows[i][column + j * step] : T{};
    }
  }
  CRUNCH_UNROLL
  for (int k = 0; k < cholesky_panel; ++k) {
    CRUNCH_UNROLL
    for (int i = 0; i < squares; ++i) {
      CRUNCH_UNROLL
      for (int j = 0; j <= i; ++j)
        sums[i][j] = mul_sub(rows[i][first + k], conj(columns[j][first + k]), sums[i][j]);
    }
  }
  CRUNCH_UNROLL
  for (int i = 0; i < squares; ++i) {
    CRUNCH_UNROLL
    for (int j = 0; j <= i; ++j) {
      if (row + i * step < n && (j < i || column <= row)) rows[i][column + j * step] = sums[i][j];
    }
  }
}

}  // namespace detail

/// As `team_cholesky`, and to the same bits, for a Packed matrix and crews of any size.
template <class MatrixOf>
CRUNCH_INLINE void team_blocked_cholesky(const CrewLanes& crews, int n, const MatrixOf& matrix_of) {
  using T = std::remove_reference_t<decltype(matrix_of(0)(0, 0))>;
  constexpr int panel = detail::cholesky_panel;
  CRUNCH_ROLLED
  for (int first = 0; first < n; first += panel) {
    const int rest = first + panel;
    crews.phase([&](int crew, const Worker& lane) CRUNCH_INLINED {
      if (rest + lane.rank >= n) return;
      const Packed<T> l = matrix_of(crew);
      const detail::DiagonalBlock<T> block(l, n, first);
      for_each_index(lane, n - rest, [&](int i) CRUNCH_INLINED {
        T row[panel];
        CRUNCH_UNROLL
        for (int j = 0; j < panel; ++j) row[j] = l(rest + i, first + j);
        block.divide(row);
        CRUNCH_UNROLL
        for (int j = 0; j < panel; ++j) l(rest + i, first + j) = row[j];
      });
    });
    crews.phase([&](int crew, const Worker& lane) CRUNCH_INLINED {
      const Packed<T> l = matrix_of(crew);
      // Only now has every lane read D. The last lane has the fewest tiles.
      if (lane.rank == lane.count - 1) detail::DiagonalBlock<T>(l, n, first).store(l, n, first);
      const int step = ceil_div(std::max(n - rest, 0), detail::cholesky_squares);
      for_each_index(lane, step * step, [&](int tile) CRUNCH_INLINED {
        detail::update_tile(l, n, first, rest + tile / step, rest + tile % step, step);
      });
    });
  }
}

}  // namespace crunch
