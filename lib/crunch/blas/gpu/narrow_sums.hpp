#pragma once

// The sums that a warp keeps of the Gram matrix of a few columns. A row is cut into `side` blocks of eight
// `Element`s. The warps that share a matrix add their sums in scratch, where the result is put together.

#include "crunch/blas/team_gram.hpp"
#include "crunch/core/constant.hpp"
#include "crunch/team/detail/instructions/tensor_cores.hpp"

namespace crunch::detail::gram {

/// The blocks of 8 by 8 that one instruction computes. `lower` is negative if one is left over.
struct BlockPair {
  int upper = -1;
  int lower = -1;
  int column = 0;
};

/// Of two columns of a lower triangle with an odd number of blocks, the first gives one to the second, in
/// mirror image.
CRUNCH_INLINE constexpr bool is_given_away(int side, int row, int column) {
  return row == column + 2 && (side - column) % 2 == 1 && column / 2 % 2 == 0;
}

/// Pair `number` of those that cover the lower triangle of `side` blocks. They follow its columns.
CRUNCH_INLINE constexpr BlockPair block_pair(int side, int number) {
  BlockPair pair;
  for (int column = 0; column < side; ++column) {
    const bool takes = column >= 2 && is_given_away(side, column, column - 2);
    for (int row = takes ? column - 2 : column; row < side; ++row) {
      if (row == column - 1 || is_given_away(side, row, column)) continue;
      if (pair.upper < 0) {
        pair = BlockPair{row, -1, column};
      } else if (number-- > 0) {
        pair = BlockPair{};
      } else {
        return BlockPair{pair.upper, row, column};
      }
    }
  }
  return pair;
}

/// The lower triangle of a product, or the mirror image of a block that `is_given_away`.
template <int Side>
class TriangleSums {
 public:
  CRUNCH_INLINE void add(const Fragment<double> (&left)[Side], const Fragment<double> (&right)[Side]) {
    for_each_constant<0, pairs>([&]<int Number>(Constant<Number>) CRUNCH_INLINED {
      constexpr BlockPair pair = block_pair(Side, Number);
      sums_[Number].add(left[pair.upper], left[pair.lower < 0 ? pair.upper : pair.lower], right[pair.column]);
    });
  }

  /// Calls `body(i, j, sum)` for the lane's sums.
  template <class Body>
  CRUNCH_INLINE void for_each(FragmentPlace place, const Body& body) const {
    for_each_constant<0, 2 * pairs>([&]<int Half>(Constant<Half>) CRUNCH_INLINED {
      constexpr BlockPair pair = block_pair(Side, Half / 2);
      constexpr int block = Half % 2 == 0 ? pair.upper : pair.lower;
      CRUNCH_UNROLL
      for (int e = 0; e < 2; ++e) {
        const int i = 8 * block + place.line;
        const int j = 8 * pair.column + 2 * place.term + e;
        if (block < 0 || (block == pair.column && i < j)) continue;
        body(block < pair.column ? j : i, block < pair.column ? i : j, sums_[Half / 2](place, Half % 2, e));
      }
    });
  }

 private:
  static constexpr int pairs = (Side * (Side + 1) / 2 + 1) / 2;

  TensorSums sums_[pairs];
};

/// For real rows. A complex matrix may be taken for a real one twice as wide.
template <class T, int Side>
class RealSums {
 public:
  using Element = f32;
  static constexpr int side = Side;
  static constexpr int registers = is_complex<T> ? 64 : Side < 4 ? 80 : 102;
  /// The steps of four rows that a warp has on their way from memory, and those that it asks for at once.
  static constexpr int depth = Side == 2 ? 8 : 4;
  static constexpr int bundle = is_complex<T> ? 8 : Side == 2 ? 4 : 1;
  /// How many of its turns ahead it asks the cache for rows.
  static constexpr int ahead = Side == 2 && !is_complex<T> ? 1 : 2;
  /// A lower triangle, which is packed by rows.
  static constexpr int scratch_elements = triangle_size(8 * Side);

  CRUNCH_INLINE void add(const Warp& warp, const Fragment<f32[Side]>& rows) {
    Fragment<double> factors[Side];
    warp.each([&](FragmentPlace place) CRUNCH_INLINED {
      CRUNCH_UNROLL
      for (int block = 0; block < Side; ++block) factors[block][place] = rows[place][block];
    });
    sums_.add(factors, factors);
  }

  /// Calls `body(index, sum)` for each of the lane's sums, with its index in scratch.
  template <class Body>
  CRUNCH_INLINE void for_each(FragmentPlace place, const Body& body) const {
    sums_.for_each(place, [&](int i, int j, double sum) CRUNCH_INLINED { body(triangle_size(i) + j, sum); });
  }

  /// Element (i, j) of the lower triangle, from those `totals`. A folded row holds `folds` rows of `reals`.
  [[nodiscard]] CRUNCH_INLINE static Wide<T> element(const double* totals, int i, int j, int folds, int reals,
                                                     Conjugate conjugate) {
    constexpr int parts = is_complex<T> ? 2 : 1;
    double products[parts][parts] = {};
    for (int fold = 0; fold < folds; ++fold) {
      CRUNCH_UNROLL
      for (int p = 0; p < parts * parts; ++p) {
        const int row = fold * reals + parts * i + p / parts;
        const int column = fold * reals + parts * j + p % parts;
        products[p / parts][p % parts] +=
            totals[triangle_size(std::max(row, column)) + std::min(row, column)];
      }
    }
    return combine_parts(products, conjugate);
  }

 private:
  TriangleSums<Side> sums_;
};

/// Gauss's way, which takes three quarters of the products. With A = X + iY and M = XᵀY,
///
///     AᴴA = (X + Y)ᵀ(X + Y) - M - Mᵀ + i (M - Mᵀ),
///     AᵀA = (X + Y)ᵀ(X - Y) + M - Mᵀ + i (M + Mᵀ).
///
/// X + Y is rounded to single precision, since an addition in double holds up the tensor cores as long as a
/// product does. That is like rounding A once more, while the sums stay in double.
template <int Side, bool IsHermitian>
class GaussSums {
 public:
  using Element = c64;
  static constexpr int side = Side;
  static constexpr int registers = Side == 2 ? 102 : Side == 3 ? 128 : 168;
  static constexpr int depth = Side == 2 ? 8 : Side == 3 ? 4 : 2;
  static constexpr int bundle = Side == 2 ? 2 : 1;
  static constexpr int ahead = Side - 1;
  static constexpr int pitch = 8 * Side + 1;
  /// M by rows, and then the lower triangle of the other product.
  static constexpr int scratch_elements = 8 * Side * pitch + triangle_size(8 * Side);

  CRUNCH_INLINE void add(const Warp& warp, const Fragment<c64[Side]>& rows) {
    Fragment<double> x[Side];
    Fragment<double> y[Side];
    Fragment<double> left[Side];
    Fragment<double> right[Side];
    warp.each([&](FragmentPlace place) CRUNCH_INLINED {
      CRUNCH_UNROLL
      for (int block = 0; block < Side; ++block) {
        x[block][place] = rows[place][block].re;
        y[block][place] = rows[place][block].im;
        left[block][place] = rows[place][block].re + rows[place][block].im;
        right[block][place] = rows[place][block].re - rows[place][block].im;
      }
    });
    CRUNCH_UNROLL
    for (int k = 0; k < paired; ++k) mixed_[k].add(x[k / Side * 2], x[k / Side * 2 + 1], y[k % Side]);
    // An odd last row of M's blocks is taken as a column of Mᵀ.
    CRUNCH_UNROLL
    for (int k = 0; k < unpaired; ++k)
      mixed_[paired + k].add(y[2 * k], y[std::min(2 * k + 1, Side - 1)], x[Side - 1]);
    triangle_.add(left, IsHermitian ? left : right);
  }

  template <class Body>
  CRUNCH_INLINE void for_each(FragmentPlace place, const Body& body) const {
    CRUNCH_UNROLL
    for (int e = 0; e < 4 * (paired + unpaired); ++e) {
      const int k = e / 4;
      const int half = e / 2 % 2;
      const int column = 2 * place.term + e % 2;
      const double sum = mixed_[k](place, half, e % 2);
      if (k < paired) {
        body((8 * (k / Side * 2 + half) + place.line) * pitch + 8 * (k % Side) + column, sum);
      } else if (const int block = 2 * (k - paired) + half; block < Side) {
        body((8 * (Side - 1) + column) * pitch + 8 * block + place.line, sum);
      }
    }
    triangle_.for_each(place, [&](int i, int j, double sum)
                                  CRUNCH_INLINED { body(8 * Side * pitch + triangle_size(i) + j, sum); });
  }

  [[nodiscard]] CRUNCH_INLINE static c128 element(const double* totals, int i, int j, int /*folds*/,
                                                  int /*reals*/, Conjugate conjugate) {
    const double product = totals[8 * Side * pitch + triangle_size(i) + j];
    const double sum = totals[i * pitch + j] + totals[j * pitch + i];
    const double difference = totals[i * pitch + j] - totals[j * pitch + i];
    if (IsHermitian) return {product - sum, negated_if(conjugate == Conjugate::second, difference)};
    return {product + negated_if(is_given_away(Side, i / 8, j / 8), difference), sum};
  }

 private:
  static constexpr int paired = Side / 2 * Side;
  static constexpr int unpaired = Side % 2 * (Side + 1) / 2;

  TensorSums mixed_[paired + unpaired];
  TriangleSums<Side> triangle_;
};

}  // namespace crunch::detail::gram
