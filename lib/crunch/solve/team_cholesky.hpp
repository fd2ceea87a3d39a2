#pragma once

#include "crunch/solve/factors.hpp"

namespace crunch {

/// Overwrites the lower triangle of `matrix_of(crew)` with its Cholesky factor, but for the diagonal, which
/// gets the pivots: the squares of the factor's. All lanes of the team must call it.
///
/// A matrix that is not positive or not finite leaves a pivot that isn't either.
template <class MatrixOf>
CRUNCH_INLINE void team_cholesky(const CrewLanes& crews, int n, const MatrixOf& matrix_of) {
  CRUNCH_ROLLED
  for (int j = 0; j + 1 < n; ++j) {
    crews.phase([&](int crew, const Worker& lane) CRUNCH_INLINED {
      const auto l = matrix_of(crew);
      for_each_row(lane, j + 1, n, [&](int i) CRUNCH_INLINED {
        auto sum = l(i, j);
        for (int k = 0; k < j; ++k) sum = mul_sub(l(i, k), conj(l(j, k)), sum);
        sum = sum * (1 / std::sqrt(real_part(l(j, j))));
        l(i, j) = sum;
        // Keeping each pivot up to date saves a phase in each step.
        l(i, i) = mul_sub(sum, conj(sum), l(i, i));
      });
    });
  }
}

/// What `team_cholesky` left. The imaginary part of a diagonal counts for nothing, unless it isn't finite.
template <class Matrix>
CRUNCH_INLINE Outcome judge_cholesky(int n, const Matrix& l) {
  return judge_pivots(n, [&](int i) CRUNCH_INLINED { return is_finite(l(i, i)) ? real_part(l(i, i)) : 0; });
}

}  // namespace crunch
