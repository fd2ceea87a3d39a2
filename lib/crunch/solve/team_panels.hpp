#pragma once

// Factorisations of a matrix in global memory, right-looking, with one panel of columns in scratch:
//
//     [A B]   [L 0] [I 0] [U V]
//     [C D] = [M I] [0 S] [0 I],   A = L U,   M = C U⁻¹,   V = L⁻¹ B,   S = D - M V.
//
// Once M is stored, the panel's row c takes column c of V, which for Cholesky is there already. A lane then
// holds a row of M in registers, and passes over that row of S once. Each element loses the same terms as in
// `team_cholesky` and `team_lu`, in the same order.

#include "crunch/solve/factor_plan.hpp"
#include "crunch/solve/team_lu.hpp"

namespace crunch {
namespace detail {

template <class T, Assume How>
class Panel {
 public:
  static constexpr int width = FactorPlan::panel_width;
  static constexpr bool positive = How == Assume::positive;

  /// The panel from column `first` on. `scratch` has a row for each of the matrix's `columns`, and one more.
  CRUNCH_INLINE Panel(const ByColumns<T>& a, int n, int columns, int first, T* scratch)
      : a_(a),
        rows_{scratch - first, width + 1},
        pivots_(reinterpret_cast<int*>(scratch + columns * (width + 1))),
        n_(n),
        columns_(columns),
        first_(first),
        end_(std::min(first + width, n)) {}

  CRUNCH_INLINE void load(const Worker& lane) const {
    for_each_element(lane, [&](int i, int j) CRUNCH_INLINED { copy_async(&rows_(i, j), &a_(i, j)); });
    await_copies();
  }

  CRUNCH_INLINE void store(const Worker& lane) const {
    for_each_element(lane, [&](int i, int j) CRUNCH_INLINED { a_(i, j) = rows_(i, j); });
  }

  /// Column `j` of a Cholesky factor.
  CRUNCH_INLINE void finish_column(const Worker& lane, int j) const {
    for_each_row(lane, j + 1, n_, [&](int i) CRUNCH_INLINED {
      T sum = rows_(i, j);
      for (int k = first_; k < j; ++k) sum = mul_sub(rows_(i, k), conj(rows_(j, k)), sum);
      sum = sum * (1 / std::sqrt(real_part(rows_(j, j))));
      rows_(i, j) = sum;
      if (i < end_) rows_(i, i) = mul_sub(sum, conj(sum), rows_(i, i));
    });
  }

  /// Eliminates with the row before `j`, if that is of this panel, and returns the lane's bid for pivot `j`.
  [[nodiscard]] CRUNCH_INLINE std::uint32_t eliminate_before(const Worker& lane, int j,
                                                             std::uint32_t mask) const {
    std::uint32_t best = 0;
    for_each_row(lane, j, n_, [&](int i) CRUNCH_INLINED {
      if (j > first_) {
        const T factor = rows_(i, j - 1) = quotient(rows_(i, j - 1), rows_(j - 1, j - 1));
        eliminate<4>(rows_, i, j - 1, end_, factor);
      }
      if (j < end_) best = std::max(best, pivot_bid(rows_(i, j), i, mask));
    });
    return best;
  }

  CRUNCH_INLINE void exchange(const Worker& lane, int j, const Bids& bids, std::uint32_t mask) const {
    for_each_index(lane, end_ - first_, [&](int k) CRUNCH_INLINED {
      const auto pivot = static_cast<int>(~bids.highest() & mask);
      const T value = rows_(pivot, first_ + k);
      rows_(pivot, first_ + k) = rows_(j, first_ + k);
      rows_(j, first_ + k) = value;
      if (k == 0) pivots_[j - first_] = pivot;
    });
  }

  /// A lane exchanges the rows of a column outside the panel, and makes it one of V if it lies to the right.
  CRUNCH_INLINE void finish_other_columns(const Worker& lane) const {
    for_each_index(lane, columns_, [&](int c) CRUNCH_INLINED {
      if (c >= first_ && c < end_) return;
      CRUNCH_ROLLED
      for (int j = first_; j < end_; ++j) {
        const int pivot = pivots_[j - first_];
        if (pivot == j) continue;
        const T value = a_(pivot, c);
        a_(pivot, c) = a_(j, c);
        a_(j, c) = value;
      }
      if (c < end_ || c >= n_) return;
      T column[width];
      CRUNCH_UNROLL
      for (int i = 0; i < width; ++i) column[i] = a_(first_ + i, c);
      CRUNCH_UNROLL
      for (int i = 0; i < width; ++i) {
        CRUNCH_UNROLL
        for (int k = 0; k < i; ++k) column[i] = mul_sub(rows_(first_ + i, first_ + k), column[k], column[i]);
        a_(first_ + i, c) = rows_(c, first_ + i) = column[i];
      }
    });
  }

  /// As S shrinks, the lanes that it leaves without a row take other columns of one.
  CRUNCH_INLINE void update_rest(const Worker& lane) const {
    constexpr int depth = 4;
    const int row_lanes = std::min(round_up(n_ - end_, warp_lanes), lane.count);
    const int groups = lane.count / row_lanes;
    const int group = lane.rank / row_lanes;
    CRUNCH_ROLLED
    for (int i = end_ + lane.rank % row_lanes; i < n_ && group < groups; i += row_lanes) {
      T own[width];
      CRUNCH_UNROLL
      for (int k = 0; k < width; ++k) own[k] = a_(i, first_ + k);
      const int last = positive ? i : n_ - 1;
      CRUNCH_ROLLED
      for (int c = end_ + depth * group; c <= last; c += depth * groups) {
        T sums[depth];
        CRUNCH_UNROLL
        for (int d = 0; d < depth; ++d) sums[d] = a_(i, std::min(c + d, last));
        CRUNCH_UNROLL
        for (int d = 0; d < depth; ++d) {
          const T* const column = &rows_(std::min(c + d, n_ - 1), first_);
          CRUNCH_UNROLL
          for (int k = 0; k < width; ++k)
            sums[d] = mul_sub(own[k], positive ? conj(column[k]) : column[k], sums[d]);
        }
        CRUNCH_UNROLL
        for (int d = 0; d < depth; ++d) {
          if (c + d <= last) a_(i, c + d) = sums[d];
        }
      }
    }
  }

 private:
  template <class Body>
  CRUNCH_INLINE void for_each_element(const Worker& lane, const Body& body) const {
    for_each_row(lane, first_, n_, [&](int i) CRUNCH_INLINED {
      for (int j = first_; j < (positive ? std::min(end_, i + 1) : end_); ++j) body(i, j);
    });
  }

  ByColumns<T> a_;
  /// It is indexed as the matrix is.
  ByRows<T> rows_;
  int* pivots_;
  int n_;
  int columns_;
  int first_;
  int end_;
};

}  // namespace detail

/// As `team_cholesky` or `team_lu`, for a plan that is `in_panels`. LU exchanges the rows of one more column.
/// `scratch` has `plan.crews.pitch` elements for each crew. Cholesky needs no `bids_of`.
template <Assume How, class T, class MatrixOf, class BidsOf = std::nullptr_t>
CRUNCH_INLINE void team_factor_in_panels(const CrewLanes& crews, const FactorPlan& plan,
                                         const MatrixOf& matrix_of, T* scratch, const BidsOf& bids_of = {}) {
  using Panel = detail::Panel<T, How>;
  const int n = plan.n;
  [[maybe_unused]] const std::uint32_t mask = detail::row_mask(n);
  CRUNCH_ROLLED
  for (int first = 0; first < n; first += Panel::width) {
    const auto phase = [&](const auto& step) CRUNCH_INLINED {
      crews.phase([&](int crew, const Worker& lane) CRUNCH_INLINED {
        step(Panel(matrix_of(crew), n, n + 1, first, scratch + crew * plan.crews.pitch), crew, lane);
      });
    };
    const int end = std::min(first + Panel::width, n);
    phase([](const Panel& panel, int, const Worker& lane) CRUNCH_INLINED { panel.load(lane); });
    CRUNCH_ROLLED
    for (int j = first; j <= end; ++j) {
      if constexpr (Panel::positive) {
        if (j < end)
          phase([&](const Panel& panel, int, const Worker& lane)
                    CRUNCH_INLINED { panel.finish_column(lane, j); });
      } else {
        phase([&](const Panel& panel, int crew, const Worker& lane)
                  CRUNCH_INLINED { bids_of(crew, lane).bid(panel.eliminate_before(lane, j, mask)); });
        if (j < end)
          phase([&](const Panel& panel, int crew, const Worker& lane)
                    CRUNCH_INLINED { panel.exchange(lane, j, bids_of(crew, lane), mask); });
      }
    }
    phase([](const Panel& panel, int, const Worker& lane) CRUNCH_INLINED { panel.store(lane); });
    if constexpr (!Panel::positive)
      phase([](const Panel& panel, int, const Worker& lane)
                CRUNCH_INLINED { panel.finish_other_columns(lane); });
    if (end < n)
      phase([](const Panel& panel, int, const Worker& lane) CRUNCH_INLINED { panel.update_rest(lane); });
  }
}

}  // namespace crunch
