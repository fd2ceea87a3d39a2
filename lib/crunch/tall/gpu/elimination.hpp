#pragma once

// The steps of a QR by the Gram matrix that are n by n, for one team. Both are Gaussian elimination without
// exchanges, on a matrix in global memory. A lane holds one column of a *panel* of 16 rows in registers, and
// tensor cores then update the rows below.

#include "crunch/core/packet.hpp"
#include "crunch/solve/detail/arithmetic.hpp"
#include "crunch/tall/detail/by_gram.hpp"
#include "crunch/team/detail/instructions/normal_inverse_root.hpp"
#include "crunch/team/detail/instructions/tensor_cores.hpp"
#include "crunch/team/scratch.hpp"

namespace crunch::tall {

/// `W` is f64 or c128. Its matrices lie by rows, and are filled up with zeros to whole panels both ways.
template <class W>
class Elimination {
 public:
  static constexpr int panel = GramQrPlan::panel;

  [[nodiscard]] static constexpr int least_lanes(int padded) { return round_up(padded + panel, warp_lanes); }
  [[nodiscard]] static constexpr int scratch_bytes(int padded) {
    return 2 * (panel * pitch_for(padded) + panel + 1) * sizeof(W) + (2 * padded + 1) * sizeof(double);
  }

  /// `matrix` is the one that it overwrites.
  CRUNCH_INLINE Elimination(const Lanes& lanes, Scratch scratch, const GramQrPlan& plan, W* matrix)
      : lanes_(lanes),
        n_(plan.columns),
        padded_(plan.padded),
        pitch_(pitch_for(padded_)),
        matrix_(matrix),
        right_(scratch[Slot<W>{}]),
        left_(right_ + panel * pitch_),
        pivots_(left_ + panel * pitch_),
        squares_(reinterpret_cast<double*>(pivots_ + 2 * (panel + 1))),
        inflations_(squares_ + padded_),
        doubts_(inflations_ + padded_) {}

  /// Cholesky's `G = Rᴴ R`, from the panels on and above the diagonal, with zeros below. The steps that turn
  /// G into R turn the identity into R⁻ᴴ, which grows in the place of those zeros. `inverse` gets R⁻¹ by
  /// columns.
  ///
  /// Returns the mean inflation. That is NaN if G isn't positive, or if an element of its diagonal is not
  /// between `1 / most` and `most`.
  [[nodiscard]] CRUNCH_INLINE double factor(W* r, W* inverse, double most) const {
    lanes_.phase([&](const Worker& lane) CRUNCH_INLINED {
      if (lane.rank >= padded_) return;
      const double square = real_part(matrix_[lane.rank * (padded_ + 1)]);
      squares_[lane.rank] = square < most && square * most > 1 ? square : not_a_number<double>();
      inflations_[lane.rank] = 0;
    });
    CRUNCH_ROLLED
    for (int top = 0; top < n_; top += panel) {
      factor_panel(top);
      each_from(0, [&](const Worker& lane) CRUNCH_INLINED { store_panel(top, lane.rank, r, inverse); });
      lanes_.barrier();
      update_below(top, right_, true);
    }
    double sum = 0;
    CRUNCH_UNROLL_BY(8)
    for (int j = 0; j < n_; ++j) sum += inflations_[j];
    return sum / n_;
  }

  /// Finds the sign that LAPACK gives each row of `r`, where the matrix is the first n of A's `rows`. A
  /// reflector changes those rows as a step of elimination on `A - diag(signs) R` does (Ballard, Demmel,
  /// Grigori, Jacquelin, Nguyen and Solomonik, "Reconstructing Householder vectors from tall-skinny QR",
  /// 2014).
  ///
  /// Returns false where LAPACK would follow a rule for exact zeros: in a pivot, or in all below it.
  [[nodiscard]] CRUNCH_INLINE bool find_signs(const W* r, int rows, double* signs) const {
    lanes_.phase([&](const Worker& lane) CRUNCH_INLINED {
      if (lane.rank == 0) *doubts_ = 0;
    });
    CRUNCH_ROLLED
    for (int top = 0; top < n_; top += panel) {
      Columns x;
      each_from(top, [&](const Worker& lane) CRUNCH_INLINED {
        const auto stage = [&](W* to, const auto& element) CRUNCH_INLINED {
          fetch(x[lane], element);
          put(x[lane], to + lane.rank);
        };
        stage(right_, [&](int i) CRUNCH_INLINED {
          return r[std::min(top + i, n_ - 1) * padded_ + std::min(lane.rank, n_ - 1)];
        });
        if (lane.rank >= top + panel)
          stage(left_, [&](int i) CRUNCH_INLINED { return conj(matrix_[lane.rank * padded_ + top + i]); });
        fetch(x[lane], [&](int i) CRUNCH_INLINED { return matrix_[(top + i) * padded_ + lane.rank]; });
      });
      divide_panel(top, x, rows, signs);
      each_from(top + panel, [&](const Worker& lane) CRUNCH_INLINED { put(x[lane], right_ + lane.rank); });
      lanes_.barrier();
      update_below(top, left_, false);
    }
    return *doubts_ == 0;
  }

 private:
  using Columns = Private<W[panel]>;

  /// It has room for the further lanes, and spreads a fragment over the banks.
  [[nodiscard]] CRUNCH_INLINE static constexpr int pitch_for(int padded) {
    return padded + panel + sector_bytes / sizeof(W);
  }

  template <class Body>
  CRUNCH_INLINE void each_from(int first, const Body& body) const {
    lanes_.each([&](const Worker& lane) CRUNCH_INLINED {
      if (lane.rank >= first && lane.rank < padded_) body(lane);
    });
  }

  /// All loads are begun before the first is needed.
  template <class Element>
  CRUNCH_INLINE static void fetch(W (&x)[panel], const Element& element) {
    CRUNCH_UNROLL
    for (int i = 0; i < panel; ++i) x[i] = element(i);
  }

  CRUNCH_INLINE void put(const W (&x)[panel], W* column) const {
    CRUNCH_UNROLL
    for (int i = 0; i < panel; ++i) column[i * pitch_] = x[i];
  }

  /// On the diagonal, a panel has a part of both G and the identity. 16 further lanes take the identity's.
  ///
  /// A step moves a lane's elements up by one, so that the loop need not be unrolled. The last then mean
  /// nothing.
  CRUNCH_INLINE void factor_panel(int top) const {
    Columns x;
    lanes_.each([&](const Worker& lane) CRUNCH_INLINED {
      fetch(x[lane], [&](int i) CRUNCH_INLINED {
        return lane.rank < padded_ ? matrix_[(top + i) * padded_ + lane.rank]
                                   : scalar_cast<W>(lane.rank - padded_ == i ? 1.0 : 0.0);
      });
    });
    CRUNCH_ROLLED
    for (int i = top, row = 0; i < std::min(top + panel, n_); ++i, row += pitch_) {
      lanes_.phase([&](const Worker& lane) CRUNCH_INLINED {
        if (lane.rank < padded_ + panel) left_[row + lane.rank] = x[lane][0];
      });
      lanes_.each([&](const Worker& lane) CRUNCH_INLINED {
        if (lane.rank >= padded_ + panel) return;
        const W* const pivots = left_ + row + i;
        const double scale = normal_inverse_root(real_part(pivots[0]));
        const W amount = (right_[row + lane.rank] = x[lane][0] * scale) * scale;
        CRUNCH_UNROLL
        for (int k = 1; k < panel; ++k) x[lane][k - 1] = mul_sub(conj(pivots[k]), amount, x[lane][k]);
      });
    }
    lanes_.barrier();
  }

  /// From `right_`, where the inverse's part on the diagonal then takes the place of R's.
  CRUNCH_INLINE void store_panel(int top, int j, W* r, W* inverse) const {
    const bool is_on_diagonal = j >= top && j < top + panel;
    double sum = 0;
    CRUNCH_UNROLL_BY(4)
    for (int i = top; i < std::min(top + panel, n_); ++i) {
      W* const row = right_ + (i - top) * pitch_;
      const W of_r = row[j];
      const W of_inverse = j >= top + panel ? W{} : is_on_diagonal ? row[padded_ + j - top] : of_r;
      if (is_on_diagonal) row[j] = of_inverse;
      r[i * padded_ + j] = j > i ? of_r : scalar_cast<W>(j == i ? real_part(of_r) : 0);
      inverse[i * padded_ + j] = conj(of_inverse);
      sum += real_part(conj(of_inverse) * of_inverse);
    }
    inflations_[j] += sum * squares_[j];
  }

  /// Gauss and Jordan's steps, which divide the panel by its part on the diagonal. R's panel is in `right_`.
  /// The elements of a lane go round once.
  CRUNCH_INLINE void divide_panel(int top, Columns& x, int rows, double* signs) const {
    CRUNCH_ROLLED
    for (int j = top; j < std::min(top + panel, n_); ++j) {
      const W* const r = right_ + (j - top) * pitch_;
      W* const column = pivots_ + j % 2 * (panel + 1);
      lanes_.phase([&](const Worker& lane) CRUNCH_INLINED {
        if (lane.rank != j) return;
        CRUNCH_UNROLL
        for (int i = 1; i < panel; ++i) column[i] = x[lane][i];
        const double sign = signs[j] = sign_for(x[lane][0], real_part(r[j]), j == rows - 1);
        const W pivot = x[lane][0] - r[j] * sign;
        const double scale = normal_inverse_root(real_part(conj(pivot) * pivot));
        column[0] = conj(pivot) * scale * scale;
        column[panel] = scalar_cast<W>(sign);
      });
      each_from(j + 1, [&](const Worker& lane) CRUNCH_INLINED {
        const W amount = (x[lane][0] - r[lane.rank] * real_part(column[panel])) * column[0];
        CRUNCH_UNROLL
        for (int i = 1; i < panel; ++i) x[lane][i - 1] = mul_sub(column[i], amount, x[lane][i]);
        x[lane][panel - 1] = amount;
      });
    }
  }

  /// A reflector turns a column of this `length` away from its pivot, unless there is nothing to turn.
  [[nodiscard]] CRUNCH_INLINE double sign_for(const W& pivot, double length, bool is_last_row) const {
    const double size = std::abs(real_part(pivot));
    const bool is_real = pivot == scalar_cast<W>(real_part(pivot));
    if (!(size > 0) || (!is_last_row && is_real && size > length * (1 - 0x1p-20))) *doubts_ = 1;
    return (real_part(pivot) < 0) == (is_last_row && is_real) ? -1 : 1;
  }

  /// Subtracts `leftᴴ right_` from the squares of 16 below the panel and to its right. For Cholesky's step
  /// they are only those from the diagonal on, and those of the inverse. The warps take them in turn.
  CRUNCH_INLINE void update_below(int top, const W* left, bool is_hermitian) const {
    const int of_inverse = is_hermitian ? top + panel : 0;
    for_each_warp(lanes_, [&](const Warp& warp) CRUNCH_INLINED {
      int next = panel * warp.rank;
      CRUNCH_ROLLED
      for (int i = top + panel; i < padded_; i += panel) {
        const int gap = (is_hermitian ? i : top + panel) - of_inverse;
        CRUNCH_ROLLED
        for (; next < padded_ - gap; next += panel * warp.count) {
          const int j = next < of_inverse ? next : next + gap;
          update_square(warp, left + i, right_ + j, matrix_ + i * padded_ + j);
        }
        next -= padded_ - gap;
      }
    });
    lanes_.barrier();
  }

  CRUNCH_INLINE void update_square(const Warp& warp, const W* left, const W* right, W* square) const {
    const auto each_pair = [&](const auto& body) CRUNCH_INLINED {
      warp.each([&](FragmentPlace place) CRUNCH_INLINED {
        CRUNCH_UNROLL
        for (int e = 0; e < 4; ++e) {
          W* const pair = square + (e / 2 * 8 + place.line) * padded_ + e % 2 * 8 + 2 * place.term;
          body(place, e, *reinterpret_cast<Packet<W, 2>*>(pair));
        }
      });
    };
    Fragment<Packet<W, 2>[4]> before;
    each_pair([&](FragmentPlace place, int e, const auto& pair) CRUNCH_INLINED { before[place][e] = pair; });
    TensorProduct<W> sums[2];
    CRUNCH_UNROLL
    for (int k = 0; k < panel; k += 4) {
      TensorFactor<W> rows[2];
      TensorFactor<W> columns[2];
      warp.each([&](FragmentPlace place) CRUNCH_INLINED {
        const int at = (k + place.term) * pitch_ + place.line;
        rows[0].set(place, conj(left[at])), rows[1].set(place, conj(left[at + 8]));
        columns[0].set(place, right[at]), columns[1].set(place, right[at + 8]);
      });
      sums[0].add(warp, rows[0], rows[1], columns[0]);
      sums[1].add(warp, rows[0], rows[1], columns[1]);
    }
    each_pair([&](FragmentPlace place, int e, Packet<W, 2>& pair) CRUNCH_INLINED {
      const W(&old)[2] = before[place][e].values;
      pair = Packet<W, 2>{{old[0] - sums[e % 2](place, e / 2, 0), old[1] - sums[e % 2](place, e / 2, 1)}};
    });
  }

  Lanes lanes_;
  int n_;
  int padded_;
  int pitch_;
  W* matrix_;
  /// In scratch: the two factors of an update, and the column of this pivot and the next.
  W* right_;
  W* left_;
  W* pivots_;
  /// For each column.
  double* squares_;
  double* inflations_;
  double* doubts_;
};

}  // namespace crunch::tall
