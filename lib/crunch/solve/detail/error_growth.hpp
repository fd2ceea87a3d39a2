#pragma once

// How much the rounding errors of a factorisation grow in a solution.
//
// The computed factors are those of A + E, where E(i, j) is about a rounding unit times the root of the sum
// of |L(i, k) U(k, j)|² over k. A solution v is then off by A⁻¹ E v. One step of inverse iteration finds a v
// for which that is large, and the part of the error along v is wᴴ E v / vᴴ v, with w = A⁻ᴴ v. If the errors
// are independent, its mean square is a squared rounding unit times
//
//     the sum over k of (the sum over i of |w(i) L(i, k)|²) (the sum over j of |U(k, j) v(j)|²) / (vᴴ v)².
//
// Scaling a row of A changes nothing in that, and the columns of U are first scaled to a largest element of
// one. So diag(1e-20, 1) has a growth of about one, where its condition number is 1e20.

#include "crunch/solve/detail/arithmetic.hpp"

namespace crunch::detail {

/// From this squared growth on, a solution has no correct digit. The errors of an element add up over the
/// steps of a factorisation, most of all on the diagonal of a positive matrix, so it falls with the order.
template <std::floating_point R>
CRUNCH_INLINE R most_squared_growth(int n, bool positive) {
  constexpr R epsilon = std::numeric_limits<R>::epsilon();
  return 1 / (epsilon * epsilon * (16 + static_cast<R>(n) * (positive ? R{4} : R{0.25})));
}

/// From 1 to 2, with either sign, and in no pattern that a matrix is likely to share.
CRUNCH_INLINE float growth_probe(int i) {
  std::uint32_t bits = (i + 1U) * 0x9E3779B1U;
  bits = (bits ^ bits >> 15) * 0x85EBCA6BU;
  return (1 + static_cast<float>(bits >> 9 & 0xFFFFF) * 0x1p-20F) * (bits >> 31 == 0 ? 1.0F : -1.0F);
}

/// `V` is a scalar or a pack. `factors(i, j)` is an element of L or U off the diagonal, and
/// `factors.inverse(i)` the reciprocal of one on it. If they are `positive`, U is Lᴴ, and else L's diagonal
/// is one. `rows(begin, end, body)` calls `body(i)` for each i, in any order, and waits for all. `work` holds
/// `growth_vectors` vectors.
template <class V, class Factors, class Rows>
class ErrorGrowth {
 public:
  using R = Real<V>;

  CRUNCH_INLINE ErrorGrowth(int n, bool positive, const Factors& factors, const Rows& rows, V* work)
      : n_(n),
        positive_(positive),
        factors_(factors),
        rows_(rows),
        v_(work),
        w_(work + n),
        column_factors_(reinterpret_cast<R*>(work + 2 * n)),
        row_sizes_(column_factors_ + n) {}

  /// It may be infinite or NaN, if the growth is beyond the range of the type.
  [[nodiscard]] CRUNCH_INLINE R squared() const {
    find_scales();
    find_vectors();
    rows_(0, n_, [&](int k) CRUNCH_INLINED { row_sizes_[k] = term(k); });
    R sum = 0;
    R length = 0;
    CRUNCH_ROLLED
    for (int k = 0; k < n_; ++k) {
      sum = sum + row_sizes_[k];
      length = length + square(v_[k]);
    }
    return sum / (length * length);
  }

 private:
  CRUNCH_INLINE static R larger(const R& a, const R& b) { return choose(a < b, b, a); }
  CRUNCH_INLINE static R square(const V& a) { return real_part(a * conj(a)); }

  [[nodiscard]] CRUNCH_INLINE V unscaled_upper(int k, int j) const {
    return positive_ ? conj(factors_(j, k)) : factors_(k, j);
  }
  [[nodiscard]] CRUNCH_INLINE V upper(int k, int j) const {
    return unscaled_upper(k, j) * column_factors_[j];
  }
  [[nodiscard]] CRUNCH_INLINE V upper_inverse(int k) const {
    return factors_.inverse(k) * (1 / column_factors_[k]);
  }
  [[nodiscard]] CRUNCH_INLINE V lower_inverse(int k) const {
    return positive_ ? factors_.inverse(k) : scalar_cast<V>(R(1));
  }

  CRUNCH_INLINE void find_scales() const {
    rows_(0, n_, [&](int j) CRUNCH_INLINED {
      R size = 1 / magnitude(factors_.inverse(j));
      CRUNCH_ROLLED
      for (int k = 0; k < j; ++k) size = larger(size, magnitude(unscaled_upper(k, j)));
      column_factors_[j] = 1 / size;
    });
    rows_(0, n_, [&](int k) CRUNCH_INLINED {
      R size = 1 / magnitude(upper_inverse(k));
      CRUNCH_ROLLED
      for (int j = k + 1; j < n_; ++j) size = larger(size, magnitude(upper(k, j)));
      row_sizes_[k] = size;
    });
  }

  /// The first right-hand side has the scales of A's rows.
  CRUNCH_INLINE void find_vectors() const {
    rows_(0, n_, [&](int i) CRUNCH_INLINED {
      R size = row_sizes_[i] / magnitude(lower_inverse(i));
      CRUNCH_ROLLED
      for (int k = 0; k < i; ++k) size = larger(size, magnitude(factors_(i, k)) * row_sizes_[k]);
      v_[i] = scalar_cast<V>(size * R(growth_probe(i)));
    });
    substitute(
        v_, true, [&](int i, int j) CRUNCH_INLINED { return factors_(i, j); },
        [&](int i) CRUNCH_INLINED { return lower_inverse(i); });
    substitute(
        v_, false, [&](int i, int j) CRUNCH_INLINED { return upper(i, j); },
        [&](int i) CRUNCH_INLINED { return upper_inverse(i); });

    R peak = 0;
    CRUNCH_ROLLED
    for (int i = 0; i < n_; ++i) peak = larger(peak, magnitude(v_[i]));
    // Other lanes may still be looking for the peak, so v is scaled in a phase of its own.
    rows_(0, n_, [&](int i) CRUNCH_INLINED { w_[i] = v_[i] * (1 / peak); });
    rows_(0, n_, [&](int i) CRUNCH_INLINED { v_[i] = w_[i]; });
    substitute(
        w_, true, [&](int i, int j) CRUNCH_INLINED { return conj(upper(j, i)); },
        [&](int i) CRUNCH_INLINED { return conj(upper_inverse(i)); });
    substitute(
        w_, false, [&](int i, int j) CRUNCH_INLINED { return conj(factors_(j, i)); },
        [&](int i) CRUNCH_INLINED { return lower_inverse(i); });
  }

  template <class Element, class Inverse>
  CRUNCH_INLINE void substitute(V* y, bool forward, const Element& element, const Inverse& inverse) const {
    CRUNCH_ROLLED
    for (int step = 0; step < n_; ++step) {
      const int j = forward ? step : n_ - 1 - step;
      const V known = y[j] * inverse(j);
      rows_(forward ? j + 1 : 0, forward ? n_ : j,
            [&](int i) CRUNCH_INLINED { y[i] = mul_sub(element(i, j), known, y[i]); });
    }
    rows_(0, n_, [&](int i) CRUNCH_INLINED { y[i] = y[i] * inverse(i); });
  }

  /// The size of U's row moves from one factor to the other, so that no square leaves the range.
  [[nodiscard]] CRUNCH_INLINE R term(int k) const {
    const R size = row_sizes_[k];
    const R factor = 1 / size;
    R left = square(w_[k] * (size / magnitude(lower_inverse(k))));
    R right = square(v_[k] * (factor / magnitude(upper_inverse(k))));
    CRUNCH_ROLLED
    for (int i = k + 1; i < n_; ++i) {
      left = left + square(w_[i] * (factors_(i, k) * size));
      right = right + square(v_[i] * (upper(k, i) * factor));
    }
    return left * right;
  }

  int n_;
  bool positive_;
  Factors factors_;
  Rows rows_;
  V* v_;
  V* w_;
  R* column_factors_;
  /// Of U, once its columns are scaled.
  R* row_sizes_;
};

}  // namespace crunch::detail
