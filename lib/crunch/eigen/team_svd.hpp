#pragma once

// Golub and Kahan's reduction to a real bidiagonal matrix, and the implicit QR iteration on it. See Golub and
// Van Loan, Matrix Computations, section 8.6. A shift can't pass a zero on the diagonal; then the sweep
// without one takes that zero to the last row (Demmel and Kahan, "Accurate singular values of bidiagonal
// matrices").

#include "crunch/eigen/detail/sweeps.hpp"

namespace crunch {
namespace eigen {

/// Of a sweep: those that U takes, and those that V takes.
template <class R>
struct BothRotations {
  Rotations<R> left;
  Rotations<R> right;
};

/// The smaller singular value of the block's last two rows.
template <class R>
CRUNCH_INLINE R smaller_value(const Diagonals<R>& b, const Block<R>& block) {
  const R upper = abs(get(b.d, max(block.last - 1, R(0))));
  const R lower = abs(get(b.d, block.last));
  const R beside = add_square(get(b.e, block.last));
  return 2 * upper * lower /
         (sqrt(add_square(upper + lower, beside)) + sqrt(add_square(upper - lower, beside)));
}

template <class R>
CRUNCH_INLINE void sweep_with_shift(const Diagonals<R>& b, const Block<R>& block,
                                    const BothRotations<R>& rotations) {
  const int begin = block.begin();
  const int end = block.end();
  const R shift = smaller_value(b, block);
  R diagonal = get(b.d, block.first);
  // The first rotation is that of (d² - shift², d e), here divided by |d| + shift.
  R beside_bulge = abs(diagonal) - shift;
  R c = 1;
  R s = diagonal / (abs(diagonal) + shift);
  R next_d = b.d[begin + 1];
  R next_e = b.e[begin + 1];
  CRUNCH_ROLLED
  for (int i = begin; i < end; ++i) {
    const R below = next_d;
    const R beside = c * next_e;
    const auto right = Rotation<R>::of(beside_bulge, s * next_e);
    next_d = b.d[i + 2];
    next_e = b.e[i + 2];
    const auto left = Rotation<R>::of(mul_add(right.c, diagonal, right.s * beside), right.s * below);
    const R upper = mul_add(right.c, beside, -(right.s * diagonal));
    const R lower = right.c * below;
    rotations.right.note(block, i, right);
    rotations.left.note(block, i, left);
    block.update(i, b.e[i], right.length);
    block.update(i, b.d[i], left.length);
    block.update(i, beside_bulge, mul_add(left.c, upper, left.s * lower));
    block.update(i, diagonal, mul_add(left.c, lower, -(left.s * upper)));
    block.update(i, c, left.c);
    block.update(i, s, left.s);
  }
  block.close(b, diagonal, beside_bulge);
}

/// It takes diagonal elements up to `floor` for zero.
template <class R>
CRUNCH_INLINE void sweep_without_shift(const Diagonals<R>& b, const Block<R>& block, const R& floor,
                                       const BothRotations<R>& rotations) {
  const auto flushed = [&](const R& d) CRUNCH_INLINED { return choose(abs(d) <= floor, R(0), d); };
  R right_c = 1;
  R left_c = 1;
  R left_s = 0;
  CRUNCH_ROLLED
  for (int i = block.begin(), end = block.end(); i < end; ++i) {
    const auto right = Rotation<R>::of(flushed(b.d[i]) * right_c, b.e[i + 1]);
    const auto left = Rotation<R>::of(left_c * right.length, flushed(b.d[i + 1]) * right.s);
    rotations.right.note(block, i, right);
    rotations.left.note(block, i, left);
    block.update(i, b.e[i], left_s * right.length);
    block.update(i, b.d[i], left.length);
    block.update(i, right_c, right.c);
    block.update(i, left_c, left.c);
    block.update(i, left_s, left.s);
  }
  const R rest = flushed(get(b.d, block.last)) * right_c;
  block.close(b, rest * left_c, rest * left_s);
}

template <class Crew, class R>
CRUNCH_INLINE Truth<R> has_zero(const Crew& crew, const Diagonals<R>& b, const Block<R>& block,
                                const R& floor) {
  const R found =
      crew.template reduce<R>(block.begin(), block.end() + 1, [&](int i, const R& zeros) CRUNCH_INLINED {
        return choose(abs(b.d[i]) <= floor && block.first <= R(i) && R(i) <= block.last, R(1), zeros);
      });
  return R(0) < found && block.exists();
}

/// The middle of `team_svd`.
struct GolubKahan {
  /// Overwrites `a` with U and `v` with V, and leaves the singular values in `b.d`, in any order and with any
  /// sign. `spare` holds 4n reals. Returns whether it converged.
  template <class Crew, class T>
  CRUNCH_INLINE Truth<T> operator()(const Crew& crew, const EigenPlan& plan, const Columns<T>& a,
                                    const Columns<T>& v, const Diagonals<Real<T>>& b, T* spare) const {
    using R = Real<T>;
    const int n = b.n;
    bidiagonalise(crew, a, v, b, spare, spare + n);
    if (plan.has_vectors) {
      multiply_reflectors(crew, a, 0, n, spare);
      multiply_reflectors(crew, v, 1, n, spare + n);
    }
    R* const reals = reinterpret_cast<R*>(spare);
    const BothRotations<R> rotations{{reals, reals + n}, {reals + 2 * n, reals + 3 * n}};
    Convergence<R> convergence(crew, b);
    while (true) {
      Block<R> block = convergence.next(crew);
      const Truth<R> is_singular = has_zero(crew, b, block, convergence.floor());
      crew.barrier();
      if (!crew.any(any_of(block.exists()))) break;
      if (any_of(is_singular)) {
        // The other matrices of a pack wait, which changes nothing of theirs.
        block = block.only_if(is_singular);
        crew.single([&]() CRUNCH_INLINED { sweep_without_shift(b, block, convergence.floor(), rotations); });
      } else {
        crew.single([&]() CRUNCH_INLINED { sweep_with_shift(b, block, rotations); });
      }
      convergence.count(block);
      crew.barrier();
      if (!plan.has_vectors) continue;
      rotations.left.apply(crew, block, a);
      rotations.right.apply(crew, block, v);
    }
    if (plan.has_vectors) {
      restore_lengths(crew, a, n);
      restore_lengths(crew, v, n);
    }
    return convergence.has_converged();
  }
};

}  // namespace eigen

/// Which vectors of a singular value follow the rule of `team_eigh`. The others are turned with them.
enum class RuledSide { left, right };

/// `A = U diag(s) Vᴴ`, for an A with no more columns than rows. All lanes of the crew's warp or team must
/// call it.
///
/// It calls `load(i, j)`, and `store_value(k, value, unit)` with the values in falling order of k. The
/// singular value is their product, which alone may overflow. If the plan has vectors, it calls
/// `store_u(i, k, element)` and `store_v(i, k, element)`. Returns false, and stores NaN, if A is not finite.
template <class Crew, class T, class Load, class StoreValue, class StoreU, class StoreV,
          class Method = eigen::GolubKahan>
CRUNCH_INLINE eigen::Truth<T> team_svd(const Crew& crew, const EigenPlan& plan, const EigenWork<T>& work,
                                       RuledSide ruled, const Load& load, const StoreValue& store_value,
                                       const StoreU& store_u, const StoreV& store_v,
                                       const Method& method = {}) {
  using namespace eigen;
  using R = Real<T>;
  const int n = plan.n;
  R* const reals = reinterpret_cast<R*>(work.vectors);
  const Diagonals<R> b{reals + n, reals, n};
  Columns<T> u{work.matrices, plan.pitch, plan.rows, plan.width};
  // Without vectors, each reflector takes the place of the one before.
  const Columns<T> v{u[n], plan.has_vectors ? plan.square_pitch : 0, n, 1};

  for_each_element(crew, plan.held_rows, plan.columns, plan.down.a, load,
                   [&](int i, int j, const T& element) CRUNCH_INLINED { u[j][i] = element; });
  crew.barrier();
  const Unit<R> unit = normalise(crew, u, n, b.e);
  T* const spare = reinterpret_cast<T*>(reals + 2 * n);
  const Truth<T> has_converged = method(crew, plan, u, v, b, spare);
  const Truth<T> is_good = has_converged && unit.is_finite();

  R* const places = b.e;
  crew.for_each(0, n, [&](int j) CRUNCH_INLINED {
    places[j] = place_among(n, j, [&](int i) CRUNCH_INLINED { return -abs(b.d[i]); });
    store_value(as_index(places[j]), result_or_nan(is_good, abs(b.d[j])), unit.value);
  });
  if (!plan.has_vectors) return is_good;
  const Columns<T> leading = ruled == RuledSide::left ? u : v;
  const Columns<T> following = ruled == RuledSide::left ? v : u;
  crew.for_each_group(leading.width, 0, n, [&](const auto& group, int j) CRUNCH_INLINED {
    const T factor = fix_phase(group, leading[j], leading.rows);
    group.single([&]() CRUNCH_INLINED { spare[j] = factor * choose(b.d[j] < R(0), R(-1), R(1)); });
  });
  crew.barrier();
  crew.for_each_group(following.width, 0, n, [&](const auto& group, int j) CRUNCH_INLINED {
    group.fill(following[j], 0, following.rows,
               [&](int i) CRUNCH_INLINED { return following[j][i] * spare[j]; });
  });
  crew.barrier();
  store_columns(crew, u, plan.held_rows, plan.columns, plan.down.left, places, is_good, store_u);
  store_columns(crew, v, plan.columns, plan.columns, plan.down.right, places, is_good, store_v);
  return is_good;
}

}  // namespace crunch
