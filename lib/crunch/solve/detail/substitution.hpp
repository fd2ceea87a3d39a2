#pragma once

// Solving with triangular factors, by a crew or by one lane. Both do the same operations in the same order.
// The diagonal of the factors holds reciprocals.

#include "crunch/solve/detail/factors.hpp"
#include "crunch/solve/factor_plan.hpp"

namespace crunch {

enum class Substitution { forward, backward };

/// The triangle that a substitution solves with.
template <Assume How, Substitution Way, class Matrix>
struct Triangular {
  static constexpr bool forward = Way == Substitution::forward;
  Matrix factors;
  int n;

  /// The unknown that is found at `step`.
  [[nodiscard]] CRUNCH_INLINE int unknown(int step) const { return forward ? step : n - 1 - step; }

  CRUNCH_INLINE auto operator()(int i, int j) const {
    if constexpr (How == Assume::positive && !forward) {
      return conj(factors(j, i));
    } else {
      return factors(i, j);
    }
  }

  template <class T>
  [[nodiscard]] CRUNCH_INLINE T divide(const T& value, int j) const {
    if constexpr (How == Assume::positive) {
      return value * real_part(factors(j, j));
    } else {
      return forward ? value : value * factors(j, j);
    }
  }
};

/// What `team_lu` or `team_cholesky` left on the diagonal, as a Triangular wants it.
template <Assume How, class T>
CRUNCH_INLINE T inverted_pivot(const T& pivot) {
  using std::sqrt;
  if constexpr (How == Assume::positive) {
    return scalar_cast<T>(1 / sqrt(real_part(pivot)));
  } else {
    return quotient(scalar_cast<T>(1.0), pivot);
  }
}

/// Overwrites the `columns` of `sides_of(crew)` with the solution. All lanes of the team must call it.
template <Assume How, Substitution Way, class FactorsOf, class SidesOf>
CRUNCH_INLINE void team_substitute(const CrewLanes& crews, int n, int columns, const FactorsOf& factors_of,
                                   const SidesOf& sides_of) {
  using Triangle = Triangular<How, Way, decltype(factors_of(0))>;
  CRUNCH_ROLLED
  for (int step = 0; step < n; ++step) {
    crews.phase([&](int crew, const Worker& lane) CRUNCH_INLINED {
      const Triangle triangle{factors_of(crew), n};
      const auto y = sides_of(crew);
      const int next = triangle.unknown(step);
      const int known = triangle.unknown(step - 1);
      for_each_row(lane, Triangle::forward ? next : 0, Triangle::forward ? n : next + 1,
                   [&](int i) CRUNCH_INLINED {
                     CRUNCH_ROLLED
                     for (int column = 0; column < columns; ++column) {
                       auto value = y(i, column);
                       if (step > 0) value = mul_sub(triangle(i, known), y(known, column), value);
                       y(i, column) = i == next ? triangle.divide(value, i) : value;
                     }
                   });
    });
  }
}

/// Overwrites one column, `y(i)`, with the solution.
template <Assume How, Substitution Way, class Matrix, class Column>
CRUNCH_INLINE void substitute(int n, const Matrix& factors, const Column& y) {
  const Triangular<How, Way, Matrix> triangle{factors, n};
  for (int step = 0; step < n; ++step) {
    const int i = triangle.unknown(step);
    auto value = y(i);
    for (int before = 0; before < step; ++before) {
      const int known = triangle.unknown(before);
      value = mul_sub(triangle(i, known), y(known), value);
    }
    y(i) = triangle.divide(value, i);
  }
}

}  // namespace crunch
