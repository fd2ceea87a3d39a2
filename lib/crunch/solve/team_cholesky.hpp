#pragma once

#include "crunch/solve/detail/factors.hpp"

namespace crunch {
namespace detail {

/// Subtracts from `Panel` elements of row `i`, from column `first` on, their products of the columns before.
/// One read of the row serves them all, and their sums don't wait for each other.
template <int Panel, class Matrix>
CRUNCH_INLINE void update_panel(const Matrix& l, int n, int i, int first) {
  std::remove_reference_t<decltype(l(0, 0))> sums[Panel];
  CRUNCH_UNROLL
  for (int p = 0; p < Panel; ++p) sums[p] = l(i, std::min(first + p, i));
  CRUNCH_UNROLL_BY(2)
  for (int k = 0; k < first; ++k) {
    const auto own = l(i, k);
    CRUNCH_UNROLL
    for (int p = 0; p < Panel; ++p) sums[p] = mul_sub(own, conj(l(std::min(first + p, n - 1), k)), sums[p]);
  }
  CRUNCH_UNROLL
  for (int p = 0; p < Panel; ++p) {
    if (first + p < i) l(i, first + p) = sums[p];
  }
}

}  // namespace detail

/// Overwrites the lower triangle of `matrix_of(crew)` with its Cholesky factor, but for the diagonal, which
/// gets the pivots: the squares of the factor's. All lanes of the team must call it.
///
/// A matrix that is not positive or not finite leaves a pivot that isn't either. See `judge_pivot`.
///
/// Column j is `l(i, j) = (a(i, j) - sum over k < j of l(i, k) conj(l(j, k))) / l(j, j)`. The first of each
/// `Panel` columns begins the sums of them all. The terms keep their order, so the bits don't depend on it.
template <int Panel = 1, class MatrixOf>
CRUNCH_INLINE void team_cholesky(const CrewLanes& crews, int n, const MatrixOf& matrix_of) {
  CRUNCH_ROLLED
  for (int j = 0; j + 1 < n; ++j) {
    crews.phase([&](int crew, const Worker& lane) CRUNCH_INLINED {
      const auto l = matrix_of(crew);
      const int first = Panel > 1 ? j / Panel * Panel : 0;
      for_each_row(lane, j + 1, n, [&](int i) CRUNCH_INLINED {
        if (Panel > 1 && j == first && j > 0) detail::update_panel<Panel>(l, n, i, first);
        auto sum = l(i, j);
        for (int k = first; k < j; ++k) sum = mul_sub(l(i, k), conj(l(j, k)), sum);
        sum = sum * (1 / std::sqrt(real_part(l(j, j))));
        l(i, j) = sum;
        // Keeping each pivot up to date saves a phase in each step.
        l(i, i) = mul_sub(sum, conj(sum), l(i, i));
      });
    });
  }
}

}  // namespace crunch
