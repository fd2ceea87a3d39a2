#pragma once

// What all the kernels of `solve` know of their systems, and how they judge one.

#include "crunch/solve/detail/substitution.hpp"
#include "crunch/team/detail/batch.hpp"

namespace crunch::detail {

/// The offsets of a system. `stored` numbers the distinct A.
struct System {
  enum Operand { a, b, x, outcome, stored, operand_count };
  using At = Offsets<operand_count>;
};

template <class T>
struct SolveOperands {
  const T* a;
  const T* b;
  T* x;
  Outcome* outcomes;
  MatrixWalk a_walk;
  MatrixWalk b_walk;
  MatrixWalk x_walk;
  double ridge;
  /// By columns, `n` by `n + 1` for each distinct A. The last column says which row of B goes with each row.
  T* factors;
  Outcome* factor_outcomes;
  /// For each distinct A: `n` by `n` for an LU in panels, and then the vectors of its examination.
  T* work = nullptr;

  [[nodiscard]] CRUNCH_INLINE ByColumns<T> stored(const System::At& at, int n) const {
    return {factors + at[System::stored] * n * (n + 1), n};
  }

  /// The element of a column of B that goes with row `i` of the stored factors.
  template <Assume How>
  [[nodiscard]] CRUNCH_INLINE T side(const System::At& at, int n, int i) const {
    const int row = How == Assume::general ? static_cast<int>(real_part(stored(at, n)(i, n))) : i;
    return b[at[System::b] + row * b_walk.stride(0)];
  }
};

/// Whether all the results of an item become NaN.
CRUNCH_INLINE bool is_lost(Outcome outcome) {
  return outcome == Outcome::failed || outcome == Outcome::ill_conditioned;
}

/// The outcome of a system, from that of its factors and from `first_unknown(column)`. The first unknown is
/// found last, so whatever isn't finite has reached it. Only then is B read, to see whether it is to blame.
template <class T, class FirstUnknown>
CRUNCH_INLINE Outcome judge_solution(Outcome outcome, int n, Index columns, const FirstUnknown& first_unknown,
                                     const T* b, const MatrixWalk& b_walk) {
  CRUNCH_ROLLED
  for (Index column = 0; n > 0 && column < columns && !is_lost(outcome); ++column) {
    if (is_finite(first_unknown(column))) continue;
    outcome = Outcome::failed;
    CRUNCH_ROLLED
    for (int i = 0; i < n; ++i) {
      // Halved, the parts of a finite complex number have a finite sum.
      const T value = b[i * b_walk.stride(0) + column * b_walk.stride(1)] * Real<T>{0.5};
      if (!is_finite(value)) outcome = Outcome::failed_right_side;
    }
  }
  return outcome;
}

/// Whether the column of X that begins with `first_unknown` becomes NaN.
template <class T>
CRUNCH_INLINE bool is_void(Outcome outcome, const T& first_unknown) {
  return is_lost(outcome) || (outcome == Outcome::failed_right_side && !is_finite(first_unknown));
}

}  // namespace crunch::detail
