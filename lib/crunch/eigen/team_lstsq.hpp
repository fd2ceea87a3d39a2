#pragma once

// Least squares by Householder's QR factorisation of [A B], which takes a block of rows at a time below the R
// of those before. The ratio of A's extreme singular values is at least 1 / (‖R‖ ‖R⁻¹‖) in the Frobenius
// norm. Where that proves the rank full, back substitution gives X. Otherwise the SVD of R does.

#include "crunch/eigen/team_svd.hpp"

namespace crunch {
namespace eigen {

/// The steps of `team_lstsq`, on its work space.
template <class Crew, class T>
class LeastSquares {
 public:
  using R = Real<T>;

  CRUNCH_INLINE LeastSquares(const Crew& crew, const EigenPlan& plan, const EigenWork<T>& work)
      : crew_(crew),
        plan_(plan),
        n_(plan.n),
        all_(plan.n + plan.right_sides),
        ab_{work.matrices, plan.pitch, plan.held_rows.value(), plan.width},
        y_{ab_[all_], plan.square_pitch, plan.n, 1},
        reals_(reinterpret_cast<R*>(work.vectors)) {}

  /// Leaves R and Qᴴ B in the first n rows, and returns the unit of R.
  template <class LoadA, class LoadB>
  CRUNCH_INLINE Unit<R> factor(const LoadA& load_a, const LoadB& load_b) const {
    CRUNCH_ROLLED
    for (int done = 0, kept = 0; done < plan_.rows; done += ab_.rows - kept, kept = n_) {
      load_block(kept, done - kept, load_a, load_b);
      normalise_block(kept);
      CRUNCH_ROLLED
      for (int k = 0; k < n_; ++k)
        reflect_columns(crew_, ab_, k, all_, conj(make_reflector(crew_, ab_[k], k, ab_.rows, diagonal()[k])));
    }
    const Unit<R> unit = Unit<R>::of(peak_between(crew_, units(), 0, n_));
    crew_.for_each(0, n_, [&](int j) CRUNCH_INLINED {
      const R ratio = units()[j] / unit.value;
      Solo().fill(ab_[j], 0, n_, [&](int i) CRUNCH_INLINED {
        return choose(unit.is_finite(), triangle(i, j) * ratio, T{});
      });
    });
    crew_.barrier();
    return unit;
  }

  /// Solves `R Y = [I Qᴴ B]`, and returns the square of `‖R‖ ‖R⁻¹‖`.
  [[nodiscard]] CRUNCH_INLINE R substitute() const {
    R* const inverse_squares = reals_;
    R* const squares = reals_ + 2 * n_;
    crew_.for_each(0, all_, [&](int j) CRUNCH_INLINED {
      T* const y = y_[j];
      const int end = min(j + 1, n_);
      R square = 0;
      R inverse_square = 0;
      CRUNCH_ROLLED
      for (int i = n_ - 1; i >= 0; --i) {
        if (i >= end) continue;
        const T known = Solo().reduce<T>(
            i + 1, end, [&](int k, const T& sum) CRUNCH_INLINED { return mul_add(ab_[k][i], y[k], sum); });
        y[i] =
            divided((j < n_ ? scalar_cast<T>(R(i == j ? 1 : 0)) : ab_[j][i]) - known, real_part(ab_[i][i]));
        square = add_square(ab_[j][i], square);
        inverse_square = add_square(y[i], inverse_square);
      }
      if (j < n_) squares[j] = square, inverse_squares[j] = inverse_square;
    });
    crew_.barrier();
    const R product = sum(squares) * sum(inverse_squares);
    crew_.barrier();
    return product;
  }

  /// Replaces the solutions by those of least norm, unless the rank `is_full`. Returns the rank, or -1.
  [[nodiscard]] CRUNCH_INLINE R solve_by_svd(const Truth<T>& is_full, const R& rcond) const {
    const Columns<T> u{ab_.data, ab_.pitch, n_, 1};
    const Diagonals<R> b{diagonal(), reals_, n_};
    const Truth<T> has_converged =
        GolubKahan{}(crew_, plan_, u, y_, b, reinterpret_cast<T*>(reals_ + 2 * n_));
    const R cutoff = rcond * peak_between(crew_, b.d, 0, n_);
    CRUNCH_ROLLED
    for (int j = n_; j < all_; ++j) {
      T* const weights = y_[j + plan_.right_sides];
      crew_.for_each(0, n_, [&](int k) CRUNCH_INLINED {
        weights[k] =
            choose(cutoff < abs(b.d[k]), divided(inner_product(Solo(), u[k], ab_[j], 0, n_), b.d[k]), T{});
      });
      crew_.barrier();
      crew_.for_each(0, n_, [&](int i) CRUNCH_INLINED {
        const T x = Solo().reduce<T>(
            0, n_, [&](int k, const T& sum) CRUNCH_INLINED { return mul_add(y_[k][i], weights[k], sum); });
        y_[j][i] = choose(is_full, y_[j][i], x);
      });
    }
    crew_.barrier();
    const R rank = crew_.template reduce<R>(0, n_, [&](int k, const R& count) CRUNCH_INLINED {
      return count + choose(cutoff < abs(b.d[k]), R(1), R(0));
    });
    return choose(is_full, R(n_), choose(has_converged, rank, R(-1)));
  }

  template <class Store>
  CRUNCH_INLINE void store(const Unit<R>& unit, const Truth<T>& is_good, const Store& store_x) const {
    CRUNCH_ROLLED
    for (int j = n_; j < all_; ++j) {
      const Unit<R> own{units()[j]};
      crew_.for_each(0, n_, [&](int i) CRUNCH_INLINED {
        store_x(i, j - n_, result_or_nan(is_good && own.is_finite(), own.over(unit, y_[j][i])));
      });
    }
  }

 private:
  [[nodiscard]] CRUNCH_INLINE R* diagonal() const { return reals_ + n_; }

  /// One for each column. A power of two in a column changes no bit of the factorisation, so each follows
  /// the largest element that it has met.
  [[nodiscard]] CRUNCH_INLINE R* units() const { return reals_ + 6 * n_; }

  /// Of [R, Qᴴ B], while the reflectors lie on and below the diagonal.
  [[nodiscard]] CRUNCH_INLINE T triangle(int i, int j) const {
    return i < j ? ab_[j][i] : i == j ? scalar_cast<T>(diagonal()[i]) : T{};
  }

  [[nodiscard]] CRUNCH_INLINE R sum(const R* terms) const {
    return crew_.template reduce<R>(0, n_,
                                    [&](int i, const R& total) CRUNCH_INLINED { return total + terms[i]; });
  }

  /// Row i from `kept` on gets row `offset + i`, or zeros after the last.
  template <class LoadA, class LoadB>
  CRUNCH_INLINE void load_block(int kept, int offset, const LoadA& load_a, const LoadB& load_b) const {
    const int end = plan_.rows - offset;
    for_each_element(
        crew_, plan_.held_rows, plan_.columns, plan_.down.a,
        [&](int i, int j) CRUNCH_INLINED { return i >= kept && i < end ? load_a(offset + i, j) : T{}; },
        [&](int i, int j, const T& element) CRUNCH_INLINED {
          if (i >= kept) ab_[j][i] = element;
        });
    CRUNCH_ROLLED
    for (int j = n_; j < all_; ++j) {
      crew_.fill(ab_[j], kept, ab_.rows,
                 [&](int i) CRUNCH_INLINED { return i < end ? load_b(offset + i, j - n_) : T{}; });
    }
    crew_.barrier();
  }

  CRUNCH_INLINE void normalise_block(int kept) const {
    // The new units wait in Y, which is not in use yet.
    R* const new_units = reinterpret_cast<R*>(y_.data);
    crew_.for_each_group(ab_.width, 0, all_, [&](const auto& group, int j) CRUNCH_INLINED {
      const R before = kept > 0 ? units()[min(j, all_ - 1)] : R(0);
      const Unit<R> unit = Unit<R>::of(max(before, peak_between(group, ab_[j], kept, ab_.rows)));
      const R factor = 1 / unit.value;
      const R ratio = before * factor;
      group.fill(ab_[j], 0, kept,
                 [&](int i) CRUNCH_INLINED { return choose(unit.is_finite(), triangle(i, j) * ratio, T{}); });
      group.fill(ab_[j], kept, ab_.rows,
                 [&](int i) CRUNCH_INLINED { return choose(unit.is_finite(), ab_[j][i] * factor, T{}); });
      group.single([&]() CRUNCH_INLINED { new_units[j] = unit.value; });
    });
    crew_.barrier();
    crew_.for_each(0, all_, [&](int j) CRUNCH_INLINED { units()[j] = new_units[j]; });
  }

  const Crew& crew_;
  const EigenPlan& plan_;
  int n_;
  int all_;
  Columns<T> ab_;
  /// R⁻¹ or V, then X, and then as many columns to spare.
  Columns<T> y_;
  R* reals_;
};

}  // namespace eigen

/// The X of least norm that minimises `‖A X - B‖`, where singular values up to `rcond` times the largest
/// count as zero. All lanes of the crew's warp or team must call it.
///
/// It calls `load_a(i, j)`, `load_b(i, j)` and `store_x(i, j, element)`, and returns the rank. If A is not
/// finite, X is NaN and the rank -1. A column of B that is not finite makes that column of X NaN.
template <class Crew, class T, class LoadA, class LoadB, class StoreX>
CRUNCH_INLINE Real<T> team_lstsq(const Crew& crew, const EigenPlan& plan, const EigenWork<T>& work,
                                 const Real<T>& rcond, const LoadA& load_a, const LoadB& load_b,
                                 const StoreX& store_x) {
  using namespace eigen;
  using R = Real<T>;
  const LeastSquares<Crew, T> steps(crew, plan, work);
  const Unit<R> unit = steps.factor(load_a, load_b);
  // The margin covers the rounding of the bound.
  const Truth<T> is_full = steps.substitute() * rcond * rcond < R(0.25);
  R rank = plan.n;
  if (crew.any(any_of(!is_full))) rank = steps.solve_by_svd(is_full, rcond);
  rank = choose(unit.is_finite(), rank, R(-1));
  steps.store(unit, R(0) <= rank, store_x);
  return rank;
}

}  // namespace crunch
