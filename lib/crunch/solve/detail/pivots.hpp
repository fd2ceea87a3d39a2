#pragma once

// What the pivots say of a factorisation. A pivot is what is left when products have been subtracted from an
// element of A. If nearly all has cancelled, the matrix may be singular but for rounding, and is doubtful.
// Only then does a launcher pay for the estimate of detail/error_growth.hpp, which decides.

#include "crunch/core/outcome.hpp"
#include "crunch/solve/detail/arithmetic.hpp"
#include "crunch/solve/factor_plan.hpp"
#include "crunch/team/atomic.hpp"

namespace crunch {

/// A pivot is doubtful below this part of its origin. That of an LU is the sum of the magnitudes above it in
/// U, and that of a Cholesky factor is its element of A. The part is near the root of a rounding unit, since
/// two small pivots may share what a singular matrix has lost.
template <Assume How, class R>
inline constexpr R doubtful_part = static_cast<R>(sizeof(R) == 8            ? 0x1p-24
                                                  : How == Assume::positive ? 0x1p-8
                                                                            : 0x1p-14);

/// Beyond this order every matrix is doubtful. One of fourth differences, for example, then loses all its
/// digits, although none of its pivots is small.
template <class R>
inline constexpr int most_trusted_order = 64 * sizeof(R);

/// The outcome of a matrix of order `n` is the worst of its pivots'. The imaginary part of a Cholesky pivot
/// counts for nothing, unless it isn't finite.
template <Assume How, class T>
CRUNCH_INLINE Outcome judge_pivot(int n, const T& pivot, Real<T> origin) {
  using R = Real<T>;
  const R size = How == Assume::positive ? real_part(pivot) : magnitude(pivot);
  if (!(size > 0 && is_finite(pivot))) return Outcome::failed;
  return size < doubtful_part<How, R> * origin || n > most_trusted_order<R> ? Outcome::doubtful
                                                                            : Outcome::done;
}

/// `sum` and the magnitudes in column `j` of `u`, from row `first` to the one above the diagonal.
template <class Matrix, class R>
CRUNCH_INLINE R add_above_pivot(const Matrix& u, int first, int j, R sum) {
  CRUNCH_UNROLL_BY(4)
  for (int k = first; k < j; ++k) sum = sum + magnitude(u(k, j));
  return sum;
}

/// Of pivot `j`, in what `team_lu` left.
template <class Matrix>
CRUNCH_INLINE Outcome judge_lu_pivot(int n, const Matrix& lu, int j) {
  const auto pivot = lu(j, j);
  return judge_pivot<Assume::general>(n, pivot, add_above_pivot(lu, 0, j, Real<decltype(pivot)>{}));
}

/// Makes `verdict` the worse of itself and `outcome`. It is a word in scratch, which began as zero.
CRUNCH_INLINE void worsen(std::uint32_t* verdict, Outcome outcome) {
  if (outcome != Outcome::done) atomic_max(verdict, static_cast<std::uint32_t>(outcome));
}

}  // namespace crunch
