#pragma once

// Scaling and squaring (Moler and Van Loan, Nineteen dubious ways, method 3). B is A over the least power of
// two that brings its 1-norm to 1/4. A Taylor polynomial in B and B² gives exp(B) - I, which takes only
// products. Each squaring then doubles B.
//
// Squaring exp(B) itself would double its rounding error each time, and lose what is small beside a large
// norm: in single precision, diag(-1e8, -1) would give 1 for exp(-1). So the power is kept as X + D, where D
// is diagonal and begins as I, and
//
//     (X + D)² = (X² + D X + X D) + D.
//
// An element that decays would then cancel against its 1. So once it is below 1/2, X takes that 1 from D.

#include "crunch/eigen/detail/numbers.hpp"

namespace crunch::square {

/// The remainder is below a rounding unit of B.
template <class T>
inline constexpr int taylor_degree = eigen::Limits<Real<T>>::digits > 24 ? 12 : 6;

[[nodiscard]] CRUNCH_INLINE constexpr double inverse_factorial(int k) {
  double factorial = 1;
  for (int factor = 2; factor <= k; ++factor) factorial *= factor;
  return 1 / factorial;
}

/// The terms of degree `k` and `k + 1`, over the power B^(k - 1) that Horner's rule supplies.
template <class R>
struct TaylorPair {
  R first;
  R second;

  [[nodiscard]] CRUNCH_INLINE static TaylorPair of(int k) {
    return {R(inverse_factorial(k)), R(inverse_factorial(k + 1))};
  }

  template <class T>
  [[nodiscard]] CRUNCH_INLINE T added_to(const T& rest, const T& b, const T& b_squared) const {
    return eigen::add_scaled(b, first, eigen::add_scaled(b_squared, second, rest));
  }
};

/// What A is divided by. It is infinite for a matrix that isn't finite.
template <class R>
CRUNCH_INLINE R divisor_for_norm(const R& norm) {
  using namespace eigen;
  return binade(max(norm * R(4), R(0.5))) * R(2);
}

/// The sum of the magnitudes in a column, or infinity if one is NaN.
template <class T>
CRUNCH_INLINE Real<T> column_norm(const T* column, int n) {
  Real<T> sum = 0;
  for (int i = 0; i < n; ++i) sum = sum + magnitude(column[i * n]);
  return eigen::peak_of(sum);
}

/// `x + one`, for a real `one`.
template <class T>
CRUNCH_INLINE T plus_real(T x, const Real<T>& one) {
  if constexpr (is_complex<T>) {
    return {x.re + one, x.im};
  } else {
    return x + one;
  }
}

/// Moves the `one` of D into this element `x` of X's diagonal, if their sum has decayed.
template <class T>
CRUNCH_INLINE void absorb_if_decayed(T& x, Real<T>& one) {
  const auto has_decayed = magnitude(plus_real(x, one)) < Real<T>(0.5);
  x = choose(has_decayed, plus_real(x, one), x);
  one = choose(has_decayed, Real<T>(0), one);
}

/// The elements of work space for `team_expm`.
[[nodiscard]] CRUNCH_INLINE constexpr int expm_elements(int n) { return 4 * n * n + n; }

/// Calls `put(i, j, element)` for `left` times `right`. A lane takes a column, four rows at a time.
template <class Crew, class T, class Put>
CRUNCH_INLINE void crew_product(const Crew& crew, int n, const T* left, const T* right, const Put& put) {
  constexpr int height = 4;
  crew.for_each(0, n, [&](int j) CRUNCH_INLINED {
    CRUNCH_ROLLED
    for (int top = 0; top < n; top += height) {
      T sums[height] = {};
      CRUNCH_ROLLED
      for (int k = 0; k < n; ++k) {
        const T factor = right[k * n + j];
        CRUNCH_UNROLL
        for (int d = 0; d < height; ++d)
          sums[d] = mul_add(left[std::min(top + d, n - 1) * n + k], factor, sums[d]);
      }
      CRUNCH_UNROLL
      for (int d = 0; d < height; ++d) {
        if (top + d < n) put(top + d, j, sums[d]);
      }
    }
  });
  crew.barrier();
}

/// `work` begins with a matrix by rows, which becomes its exponential. `T` may be a pack of several matrices.
/// All lanes of the crew's warp must call it, after a barrier, and it ends with one.
template <class Crew, class T>
CRUNCH_INLINE void team_expm(const Crew& crew, int n, T* work) {
  using namespace eigen;
  using R = Real<T>;
  T* const b = work;
  T* const b_squared = b + n * n;
  T* x = b_squared + n * n;
  T* next = x + n * n;
  R* const ones = reinterpret_cast<R*>(next + n * n);
  const auto advance = [&]() CRUNCH_INLINED {
    T* const before = x;
    x = next;
    next = before;
  };

  R divisor = divisor_for_norm(crew.template reduce<R, Greater>(
      0, n, [&](int j, const R& norm) CRUNCH_INLINED { return max(norm, column_norm(b + j, n)); }));
  const Truth<T> is_usable = divisor <= R(Limits<R>::max());
  divisor = choose(is_usable, divisor, R(1));
  const R scale = R(1) / divisor;
  crew.barrier();
  crew.for_each(0, n * n, [&](int e) CRUNCH_INLINED { b[e] = b[e] * scale; });
  crew.for_each(0, n, [&](int i) CRUNCH_INLINED { ones[i] = 1; });
  crew.barrier();

  crew_product(crew, n, b, b, [&](int i, int j, const T& element) CRUNCH_INLINED {
    b_squared[i * n + j] = element;
    x[i * n + j] = TaylorPair<R>::of(taylor_degree<T> - 1).added_to(T{}, b[i * n + j], element);
  });
  CRUNCH_UNROLL
  for (int k = taylor_degree<T> - 3; k > 0; k -= 2) {
    const auto pair = TaylorPair<R>::of(k);
    crew_product(crew, n, b_squared, x, [&](int i, int j, const T& element) CRUNCH_INLINED {
      next[i * n + j] = pair.added_to(element, b[i * n + j], b_squared[i * n + j]);
    });
    advance();
  }

  CRUNCH_ROLLED
  for (; crew.any(any_of(R(1) < divisor)); divisor = divisor * R(0.5)) {
    crew_product(crew, n, x, x, [&](int i, int j, const T& element) CRUNCH_INLINED {
      const T own = x[i * n + j];
      next[i * n + j] = choose(R(1) < divisor, add_scaled(own, ones[i] + ones[j], element), own);
    });
    advance();
    crew.for_each(0, n, [&](int i) CRUNCH_INLINED { absorb_if_decayed(x[i * n + i], ones[i]); });
    crew.barrier();
  }

  crew.for_each(0, n, [&](int j) CRUNCH_INLINED {
    for (int i = 0; i < n; ++i)
      b[i * n + j] = result_or_nan(is_usable, plus_real(x[i * n + j], i == j ? ones[i] : R(0)));
  });
  crew.barrier();
}

}  // namespace crunch::square
