#pragma once

// Householder's reduction to a real tridiagonal matrix, and the implicit QR iteration with Wilkinson's shift.
// See Golub and Van Loan, Matrix Computations, section 8.3.

#include "crunch/eigen/detail/sweeps.hpp"

namespace crunch {
namespace eigen {

/// The eigenvalue of the block's last two rows that is nearer to the last element.
template <class R>
CRUNCH_INLINE R wilkinson_shift(const Diagonals<R>& t, const Block<R>& block) {
  const R corner = get(t.d, block.last);
  const R beside = get(t.e, block.last);
  const R half_gap = (get(t.d, max(block.last - 1, R(0))) - corner) * R(0.5);
  const R root = sqrt(mul_add(half_gap, half_gap, beside * beside));
  return corner - beside * beside / (half_gap + choose(half_gap < R(0), -root, root));
}

template <class R>
CRUNCH_INLINE void sweep_tridiagonal(const Diagonals<R>& t, const Block<R>& block,
                                     const Rotations<R>& rotations) {
  const int begin = block.begin();
  const int end = block.end();
  R diagonal = get(t.d, block.first);
  R above_bulge = diagonal - wilkinson_shift(t, block);
  R c = 1;
  R s = 1;
  R next_d = t.d[begin + 1];
  R next_e = t.e[begin + 1];
  CRUNCH_UNROLL_BY(2)
  for (int i = begin; i < end; ++i) {
    const R below = next_d;
    const R bulge = s * next_e;
    const R beside = c * next_e;
    // Read ahead of this step's stores, so that the chain doesn't wait for scratch.
    next_d = t.d[i + 2];
    next_e = t.e[i + 2];
    const auto rotation = Rotation<R>::of(above_bulge, bulge);
    const R mixed = mul_add(below - diagonal, rotation.s, (beside + beside) * rotation.c);
    rotations.note(block, i, rotation);
    block.update(i, t.e[i], rotation.length);
    block.update(i, t.d[i], mul_add(rotation.s, mixed, diagonal));
    block.update(i, diagonal, mul_add(-rotation.s, mixed, below));
    block.update(i, above_bulge, mul_add(rotation.c, mixed, -beside));
    block.update(i, c, rotation.c);
    block.update(i, s, rotation.s);
  }
  block.close(t, diagonal, above_bulge);
}

/// The middle of `team_eigh`. `a` has a spare column before it, and its vectors begin there.
struct HermitianQr {
  /// Leaves the eigenvalues in `t.d`, in any order. `spare` holds 2n reals, or 4n if the plan overlaps.
  /// Returns whether it converged.
  template <class Crew, class T>
  CRUNCH_INLINE Truth<T> operator()(const Crew& crew, const EigenPlan& plan, Columns<T>& a,
                                    const Diagonals<Real<T>>& t, T* spare) const {
    using R = Real<T>;
    tridiagonalise(crew, a, t, spare, a[-1]);
    a.data = a[-1];
    if (plan.has_vectors) multiply_reflectors(crew, a, 1, t.n, spare);
    const Truth<T> has_converged = iterate(crew, plan, a, t, reinterpret_cast<R*>(spare));
    if (plan.has_vectors) restore_lengths(crew, a, t.n);
    return has_converged;
  }

 private:
  /// If the plan overlaps them, the first warp runs a sweep while the others apply the one before.
  template <class Crew, class T, class R>
  CRUNCH_INLINE static Truth<T> iterate(const Crew& crew, const EigenPlan& plan, const Columns<T>& vectors,
                                        const Diagonals<R>& t, R* spare) {
    Rotations<R> rotations{spare, spare + t.n};
    Block<R> before{0, 0};
    Convergence<R> convergence(crew, t);
    CRUNCH_ROLLED
    for (int shift = plan.overlaps ? 2 * t.n : 0;; shift = -shift) {
      const Block<R> block = convergence.next(crew);
      if (plan.overlaps) crew.barrier();
      if (plan.has_vectors) rotations.apply(crew, before, vectors, plan.overlaps ? warp_lanes : 0);
      const bool goes_on = crew.any(any_of(block.exists()));
      if (!plan.overlaps || !goes_on) crew.barrier();
      if (!goes_on) return convergence.has_converged();
      rotations = Rotations<R>{rotations.c + shift, rotations.s + shift};
      crew.single([&]() CRUNCH_INLINED { sweep_tridiagonal(t, block, rotations); });
      convergence.count(block);
      before = block;
      crew.barrier();
    }
  }
};

}  // namespace eigen

/// The eigenvalues and vectors of a Hermitian matrix. All lanes of the crew's warp or team must call it.
///
/// It calls `load(i, j)` for the lower triangle, `store_value(k, value)` with the values in rising order of
/// k, and if the plan has vectors `store_vector(i, k, element)`. In each vector, the first element within 1%
/// of the largest magnitude is real and positive. Returns false, and stores NaN, if the matrix is not finite.
template <class Crew, class T, class Load, class StoreValue, class StoreVector,
          class Method = eigen::HermitianQr>
CRUNCH_INLINE eigen::Truth<T> team_eigh(const Crew& crew, const EigenPlan& plan, const EigenWork<T>& work,
                                        const Load& load, const StoreValue& store_value,
                                        const StoreVector& store_vector, const Method& method = {}) {
  using namespace eigen;
  using R = Real<T>;
  const int n = plan.n;
  R* const reals = reinterpret_cast<R*>(work.vectors);
  const Diagonals<R> t{reals + n, reals, n};
  Columns<T> a{work.matrices + plan.pitch, plan.pitch, n, plan.width};

  for_each_element(
      crew, plan.columns, plan.columns, plan.down.a,
      [&](int i, int j) CRUNCH_INLINED { return j <= i ? load(i, j) : T{}; },
      [&](int i, int j, const T& element) CRUNCH_INLINED {
        // The imaginary part of a diagonal counts for nothing, unless it isn't finite.
        if (j == i) a[j][i] = scalar_cast<T>(mul_add(peak_of(element), R(0), real_part(element)));
        if (j < i) a[j][i] = element, a[i][j] = conj(element);
      });
  crew.barrier();
  const Unit<R> unit = normalise(crew, a, n, t.e);
  const Truth<T> has_converged = method(crew, plan, a, t, reinterpret_cast<T*>(reals + 2 * n));
  const Truth<T> is_good = has_converged && unit.is_finite();

  R* const places = t.e;
  crew.for_each(0, n, [&](int j) CRUNCH_INLINED {
    places[j] = place_among(n, j, [&](int i) CRUNCH_INLINED { return t.d[i]; });
    store_value(as_index(places[j]), result_or_nan(is_good, t.d[j] * unit.value));
  });
  if (!plan.has_vectors) return is_good;
  crew.for_each_group(a.width, 0, n,
                      [&](const auto& group, int j) CRUNCH_INLINED { fix_phase(group, a[j], n); });
  crew.barrier();
  store_columns(crew, a, plan.columns, plan.columns, plan.down.left, places, is_good, store_vector);
  return is_good;
}

}  // namespace crunch
