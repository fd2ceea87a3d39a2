#pragma once

// Factorisations of as many matrices at once as a SIMD pack is wide. They look left, a narrow panel of
// columns at a time, so that a block of sums stays in registers. Each element loses the same terms as in
// `team_cholesky` and `team_lu`, in the same order, so the bits are theirs.

#include "crunch/solve/team_lu.hpp"
#include "crunch/team/cpu/batch_pack.hpp"

namespace crunch::detail {

/// With their factors, the sums of a block fill 16 registers.
template <class V>
inline constexpr int block_height = is_complex<V> ? 2 : 3;
template <class V>
inline constexpr int panel_width = is_complex<V> ? 2 : 4;

/// From the block of `a` at `first`, subtracts `a(i, k) right(k, j)` for each k below `terms`. Beyond `end`,
/// the block repeats its last row and column.
template <class V, class Right>
CRUNCH_INLINE void subtract_products(const ByRows<V>& a, const Point<2>& first, const Point<2>& end,
                                     int terms, const Right& right) {
  constexpr int height = block_height<V>;
  constexpr int width = panel_width<V>;
  if (terms == 0) return;
  V* rows[height];
  int columns[width];
  V sums[height * width];
  CRUNCH_UNROLL
  for (int e = 0; e < height * width; ++e) {
    rows[e / width] = &a(std::min(first[0] + e / width, end[0] - 1), 0);
    columns[e % width] = std::min(first[1] + e % width, end[1] - 1);
    sums[e] = rows[e / width][columns[e % width]];
  }
  for (Index k = 0; k < terms; ++k) {
    CRUNCH_UNROLL
    for (int w = 0; w < width; ++w) {
      // GCC would copy a complex pack through the stack, in pieces.
      const V& factor = right(k, columns[w]);
      CRUNCH_UNROLL
      for (int h = 0; h < height; ++h) sums[h * width + w] = mul_sub(rows[h][k], factor, sums[h * width + w]);
    }
  }
  CRUNCH_UNROLL
  for (int e = 0; e < height * width; ++e) rows[e / width][columns[e % width]] = sums[e];
}

/// As `team_cholesky`. It overwrites the elements just above the diagonal too.
template <class V>
void batch_cholesky(const ByRows<V>& l, int n) {
  const auto right = [&](Index k, int j) CRUNCH_INLINED { return conj((&l(j, 0))[k]); };
  for (int first = 0; first < n; first += panel_width<V>) {
    for (int i = first; i < n; i += block_height<V>) subtract_products(l, {i, first}, {n, n}, first, right);
    const int end = std::min(first + panel_width<V>, n);
    for (int j = first; j < end; ++j) {
      const Real<V> scale = 1 / sqrt(real_part(l(j, j)));
      for (int i = j + 1; i < n; ++i) {
        const V& value = l(i, j) = l(i, j) * scale;
        for (int later = j + 1; later < std::min(end, i + 1); ++later)
          l(i, later) = mul_sub(value, conj(l(later, j)), l(i, later));
      }
    }
  }
}

/// Exchanges row `j` of each matrix with the one that wins its `pivot_bid`, in all `columns`.
template <class V>
void batch_pivot(const ByRows<V>& a, int n, int columns, int j) {
  using Numbers = Real<V>;
  using Bits = typename Numbers::Bits;
  constexpr int dropped_bits = 8 * sizeof(typename Numbers::Scalar) - 32;
  const auto row_mask = static_cast<int>(detail::row_mask(n));
  Bits best{};
  for (int i = j; i < n; ++i) {
    const Bits bid = (Bits(magnitude(a(i, j)).values) >> dropped_bits | row_mask) - i;
    best = bid > best ? bid : best;
  }
  Bits pivots = ~best & row_mask;
  for (int k = 0; k < Numbers::width; ++k) {
    const auto row = static_cast<int>(pivots[k]);
    if (row == j) continue;
    const typename Numbers::Truths moves{pivots == row};
    pivots = moves.bits ? Bits{} + j : pivots;
    auto* const upper = reinterpret_cast<Numbers*>(&a(j, 0));
    auto* const lower = reinterpret_cast<Numbers*>(&a(row, 0));
    for (int real = 0; real < (is_complex<V> ? 2 : 1) * columns; ++real) {
      const Numbers old = upper[real];
      upper[real] = choose(moves, lower[real], old);
      lower[real] = choose(moves, old, lower[real]);
    }
  }
}

/// Makes U of the first `rows` in the panel from column `first` on.
template <class V>
void finish_upper_rows(const ByRows<V>& a, int rows, int first, int columns) {
  const int end = std::min(first + panel_width<V>, columns);
  for (int top = 0; top < rows; top += block_height<V>) {
    subtract_products(a, {top, first}, {rows, end}, top,
                      [&](Index k, int j) CRUNCH_INLINED -> V& { return a.data[k * a.pitch + j]; });
    for (int i = top + 1; i < std::min(top + block_height<V>, rows); ++i) {
      for (int k = top; k < i; ++k) {
        for (int j = first; j < end; ++j) a(i, j) = mul_sub(a(i, k), a(k, j), a(i, j));
      }
    }
  }
}

/// As `team_lu`, with right-hand sides up to `columns`.
template <class V>
void batch_lu(const ByRows<V>& a, int n, int columns) {
  for (int first = 0; first < n; first += panel_width<V>) {
    finish_upper_rows(a, first, first, n);
    for (int i = first; i < n; i += block_height<V>) {
      subtract_products(a, {i, first}, {n, n}, first,
                        [&](Index k, int j) CRUNCH_INLINED -> V& { return a.data[k * a.pitch + j]; });
    }
    const int end = std::min(first + panel_width<V>, n);
    for (int j = first; j < std::min(end, n - 1); ++j) {
      batch_pivot(a, n, columns, j);
      const V pivot = a(j, j);
      for (int i = j + 1; i < n; ++i) {
        const V& factor = a(i, j) = quotient(a(i, j), pivot);
        for (int later = j + 1; later < end; ++later) a(i, later) = mul_sub(factor, a(j, later), a(i, later));
      }
    }
  }
  for (int first = n; first < columns; first += panel_width<V>) finish_upper_rows(a, n, first, columns);
}

}  // namespace crunch::detail
