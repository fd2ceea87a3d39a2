#pragma once

// The reflector of one column, by the rules of LAPACK's `larfg`. The column's *pivot* is its element on the
// diagonal, and its *tail* is those below.

#include <algorithm>

#include "crunch/solve/detail/arithmetic.hpp"

namespace crunch::tall {

template <class T>
struct ColumnSums {
  using R = Real<T>;

  T pivot{};
  /// Over the tail. The magnitudes don't underflow where the squares do.
  R squares{};
  R magnitudes{};

  CRUNCH_INLINE void add_to_tail(const T& x) {
    squares = real_part(mul_add(conj(x), x, scalar_cast<T>(squares)));
    magnitudes += magnitude(x);
  }

  CRUNCH_INLINE ColumnSums operator+(const ColumnSums& other) const {
    return {pivot + other.pivot, squares + other.squares, magnitudes + other.magnitudes};
  }

  /// Whether the squares are too near an end of the range. Dependent columns come to that by themselves: each
  /// step leaves only the rounding errors of the one before.
  [[nodiscard]] CRUNCH_INLINE bool is_extreme() const {
    constexpr auto bound = static_cast<R>(sizeof(R) == 4 ? 0x1p36 : 0x1p400);
    return size() > bound || (size() < 1 / bound && size() > 0);
  }

  /// The power of two to divide the column by.
  [[nodiscard]] CRUNCH_INLINE R unit() const {
    constexpr int least = std::numeric_limits<R>::min_exponent;
    return is_extreme() ? std::scalbn(R{1}, std::clamp(std::ilogb(size()), int{least}, -least)) : 1;
  }

 private:
  [[nodiscard]] CRUNCH_INLINE R size() const { return magnitudes + magnitude(pivot); }
};

template <class T>
struct Reflection {
  T tau{};
  /// The tail times this is that of v.
  T scale{};
  /// What the pivot becomes.
  Real<T> beta;

  /// A column that is in its place already keeps its sign.
  CRUNCH_INLINE Reflection(const ColumnSums<T>& sums, bool has_tail) : beta(real_part(sums.pivot)) {
    if (!has_tail && sums.pivot == scalar_cast<T>(beta)) return;
    const Real<T> square = real_part(mul_add(conj(sums.pivot), sums.pivot, scalar_cast<T>(sums.squares)));
    beta = -std::copysign(std::sqrt(square), beta);
    const T gap = sums.pivot - scalar_cast<T>(beta);
    if constexpr (is_complex<T>) {
      tau = {gap.re / -beta, gap.im / -beta};
      scale = conj(gap) * (1 / norm(gap));
    } else {
      tau = gap / -beta;
      scale = 1 / gap;
    }
  }
};

}  // namespace crunch::tall
