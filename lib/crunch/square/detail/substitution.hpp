#pragma once

#include "crunch/core/outcome.hpp"
#include "crunch/eigen/detail/numbers.hpp"
#include "crunch/team/detail/batch.hpp"

namespace crunch::square {

/// A batch of lower triangular systems. An upper one is the same with its rows and columns in reverse.
template <class T>
struct LowerSystems {
  enum Operand { matrix, side, solution, outcome, operand_count };
  using At = Offsets<operand_count>;

  int n;
  bool is_conjugated;
  bool has_unit_diagonal;
  const T* a;
  const T* b;
  T* x;
  Outcome* outcomes;
  std::array<Index, 2> a_strides;
  Index b_stride;
  Index x_stride;
  Batch<operand_count> batch;

  [[nodiscard]] CRUNCH_INLINE T element(const At& at, int i, int j) const {
    const T stored = a[at[matrix] + i * a_strides[0] + j * a_strides[1]];
    return is_conjugated ? conj(stored) : stored;
  }
  [[nodiscard]] CRUNCH_INLINE T known(const At& at, int i) const { return b[at[side] + i * b_stride]; }
  [[nodiscard]] CRUNCH_INLINE T& unknown(const At& at, int i) const { return x[at[solution] + i * x_stride]; }

  CRUNCH_INLINE void judge(const At& at, bool is_solved) const {
    outcomes[at[outcome]] = is_solved ? Outcome::done : Outcome::failed;
    for (int i = 0; !is_solved && i < n; ++i) unknown(at, i) = not_a_number<T>();
  }
};

template <class T>
CRUNCH_INLINE eigen::Truth<T> is_usable_divisor(const T& diagonal) {
  using R = Real<T>;
  const R size = eigen::peak_of(diagonal);
  return R(0) < size && size <= R(eigen::Limits<R>::max());
}

/// Turns the `rests` of the rows from `top` on into their unknowns, as far as those rows exist. Returns
/// whether their diagonal was usable.
template <class A, class T, int Height>
CRUNCH_INLINE eigen::Truth<T> substitute_in_block(int n, int top, bool has_unit_diagonal, const A& a,
                                                  T (&rests)[Height]) {
  eigen::Truth<T> is_solved = Real<T>(0) < Real<T>(1);
  CRUNCH_UNROLL
  for (int d = 0; d < Height; ++d) {
    if (top + d >= n) break;
    CRUNCH_UNROLL
    for (int e = 0; e < d; ++e) rests[d] = mul_sub(a(top + d, top + e), rests[e], rests[d]);
    if (has_unit_diagonal) continue;
    const T diagonal = a(top + d, top + d);
    is_solved = is_solved && is_usable_divisor(diagonal);
    rests[d] = quotient(rests[d], diagonal);
  }
  return is_solved;
}

/// Sets `x(i)` to the solution, from `a(i, j)` and `b(i)`, which give scalars or packs. Four rows share each
/// load of an unknown. Returns whether the diagonal was usable.
template <class A, class B, class X>
CRUNCH_INLINE auto substitute_forwards(int n, bool has_unit_diagonal, const A& a, const B& b, const X& x) {
  using T = decltype(b(0));
  constexpr int height = 4;
  eigen::Truth<T> is_solved = Real<T>(0) < Real<T>(1);
  CRUNCH_ROLLED
  for (int top = 0; top < n; top += height) {
    const auto row = [&](int d) CRUNCH_INLINED { return std::min(top + d, n - 1); };
    T rests[height];
    CRUNCH_UNROLL
    for (int d = 0; d < height; ++d) rests[d] = b(row(d));
    CRUNCH_UNROLL_BY(2)
    for (int j = 0; j < top; ++j) {
      const T unknown = x(j);
      CRUNCH_UNROLL
      for (int d = 0; d < height; ++d) rests[d] = mul_sub(a(row(d), j), unknown, rests[d]);
    }
    is_solved = substitute_in_block(n, top, has_unit_diagonal, a, rests) && is_solved;
    CRUNCH_UNROLL
    for (int d = 0; d < height; ++d) {
      if (top + d < n) x(top + d) = rests[d];
    }
  }
  return is_solved;
}

}  // namespace crunch::square
