#pragma once

// Factorisations of a large matrix in Crout's order. A panel is 16 columns of L, from the diagonal down, and
// the same 16 rows of U. Each of its elements is one of A less a sum of products of those before:
//
//     L(i, j) = (A(i, j) - sum over k < j of L(i, k) U(k, j)) / U(j, j),
//     U(j, c) =  A(j, c) - sum over k < j of L(j, k) U(k, c).
//
// A lane holds the panel's part of one row of L, or of one column of U, in registers. It reads one factor of
// each product from memory, and the other 16 from scratch. So A is read once and never changed, and the
// factors are written once. For Cholesky, U is Lᴴ. Each element loses the same terms as in `team_cholesky`
// and `team_lu`, in the same order.

#include "crunch/core/packet.hpp"
#include "crunch/solve/factor_plan.hpp"
#include "crunch/solve/team_cholesky.hpp"
#include "crunch/solve/team_lu.hpp"
#include "crunch/team/atomic.hpp"
#include "crunch/team/detail/instructions/read_ahead.hpp"

namespace crunch {

/// One matrix for `team_factor_in_panels`.
template <class T>
struct PanelItem {
  StridedView<const T, 2> a;
  /// This times the mean of the diagonal is added to it.
  double ridge;
  /// It gets what `team_cholesky` or `team_lu` would leave.
  ByColumns<T> factors;
  /// Work space of an LU, as large as the matrix: U once more, by rows.
  T* upper;
};

/// The columns from `first()` to `end()` on their way through scratch.
template <class T, Assume How>
class Panel {
 public:
  static constexpr int width = FactorPlan::panel_width;
  static constexpr bool positive = How == Assume::positive;

  /// `scratch` holds `panel_elements(n, sizeof(T))`.
  CRUNCH_INLINE Panel(const PanelItem<T>& item, int n, int first, T* scratch)
      : item_(item),
        n_(n),
        first_(first),
        end_(std::min(first + width, n)),
        before_(scratch),
        rows_{scratch - first, width + 1},
        diagonal_(scratch + n * (width + 1)),
        origins_(reinterpret_cast<int*>(diagonal_ + n + 1)),
        sources_(origins_ + n),
        bids_(reinterpret_cast<std::uint32_t*>(sources_ + n)) {}

  [[nodiscard]] CRUNCH_INLINE int first() const { return first_; }
  [[nodiscard]] CRUNCH_INLINE int end() const { return end_; }
  /// For a row from `first()` on, and one of the panel's columns.
  CRUNCH_INLINE T& operator()(int i, int j) const { return rows_(i, j); }
  /// Of any row that is finished, in this panel or an earlier one.
  [[nodiscard]] CRUNCH_INLINE const T& pivot(int i) const { return diagonal_[i]; }
  /// The row of A that has become row `i`.
  [[nodiscard]] CRUNCH_INLINE int origin(int i) const { return positive ? i : origins_[i]; }

  /// Of the finished rows. It may be `doubtful`.
  [[nodiscard]] CRUNCH_INLINE Outcome judge() const { return static_cast<Outcome>(*verdict()); }

  CRUNCH_INLINE void begin(const Worker& lane) const {
    for_each_index(lane, n_, [&](int i) CRUNCH_INLINED {
      if constexpr (!positive) origins_[i] = i;
      diagonal_[i] = positive ? *element(i, i) : T{};
    });
    if (lane.rank == 0) *verdict() = 0;
    if (lane.rank == 0 && item_.ridge != 0)
      shift() =
          ridge_shift(n_, item_.ridge, [&](int i, int j) CRUNCH_INLINED { return item_.a.get({i, j}); });
  }

  /// The panel's part of A, and above it that of U.
  CRUNCH_INLINE void load(const Worker& lane) const {
    for_each_cell(lane, first_, n_, [&](int i, int j) CRUNCH_INLINED {
      if (j < end_ && (!positive || j <= i)) copy_async(&rows_(i, j), element(origin(i), j));
    });
    for_each_cell(lane, 0, first_, [&](int k, int j) CRUNCH_INLINED {
      if (j < end_) copy_async(&before(k, j), positive ? &item_.factors(j, k) : item_.upper + (k * n_ + j));
    });
    // The factors of all the teams together outgrow the cache, and `subtract` looks only a few terms ahead.
    constexpr int line = 128 / sizeof(T);
    for_each_index(lane, first_, [&](int k) CRUNCH_INLINED {
      for (int i = first_; i < n_ + line - 1; i += line)
        ask_cache_for(&item_.factors(std::min(i, n_ - 1), k));
    });
    if constexpr (!positive) {
      for_each_index(lane, n_ - first_, [&](int i) CRUNCH_INLINED { sources_[first_ + i] = first_ + i; });
      for_each_index(lane, width, [&](int j) CRUNCH_INLINED { bids_[j] = 0; });
    }
    await_copies();
  }

  CRUNCH_INLINE void subtract_earlier_panels(const Worker& lane) const {
    for_each_from(lane, first_, [&](int i) CRUNCH_INLINED {
      if (item_.ridge != 0 && origin(i) >= first_ && origin(i) < end_)
        rows_(i, origin(i)) = rows_(i, origin(i)) + shift();
      if (first_ == 0) return;
      with_row(i, [&](T(&row)[width]) CRUNCH_INLINED {
        subtract(row, &item_.factors(i, 0), [](const T& l, const T& u, const T& sum) CRUNCH_INLINED {
          return mul_sub(l, positive ? conj(u) : u, sum);
        });
      });
    });
  }

  /// Column `j` of a Cholesky factor, within the panel's own rows. The spare cell of row `j` gets its
  /// divisor's inverse.
  CRUNCH_INLINE void finish_column(const Worker& lane, int j) const {
    for_each_index(lane, end_ - j, [&](int below) CRUNCH_INLINED {
      const Real<T> inverse = 1 / std::sqrt(real_part(rows_(j, j)));
      const int i = j + below;
      if (i == j) {
        rows_(j, first_ + width) = scalar_cast<T>(inverse);
        return;
      }
      T sum = rows_(i, j);
      for (int k = first_; k < j; ++k) sum = mul_sub(rows_(i, k), conj(rows_(j, k)), sum);
      rows_(i, j) = sum = sum * inverse;
      rows_(i, i) = mul_sub(sum, conj(sum), rows_(i, i));
    });
  }

  /// The same for all the rows below those.
  CRUNCH_INLINE void finish_rows(const Worker& lane) const {
    for_each_from(lane, end_, [&](int i) CRUNCH_INLINED {
      with_row(i, [&](T(&row)[width]) CRUNCH_INLINED {
        CRUNCH_UNROLL_BY(16)
        for (int j = 0; j < width; ++j) {
          const T* const own = &rows_(first_ + j, first_);
          CRUNCH_UNROLL_BY(16)
          for (int k = 0; k < j; ++k) row[j] = mul_sub(row[k], conj(own[k]), row[j]);
          row[j] = row[j] * real_part(own[width]);
        }
      });
    });
  }

  /// Eliminates with the row before `j`, if that is of this panel, and bids for pivot `j`.
  CRUNCH_INLINE void eliminate_before(const Worker& lane, int j, std::uint32_t mask) const {
    std::uint32_t best = 0;
    for_each_from(lane, j, [&](int i) CRUNCH_INLINED {
      if (j > first_) {
        const T factor = rows_(i, j - 1) = quotient(rows_(i, j - 1), rows_(j - 1, j - 1));
        detail::eliminate<4>(rows_, i, j - 1, end_, factor);
      }
      if (j < end_) best = std::max(best, detail::pivot_bid(rows_(i, j), i, mask));
    });
    if (j < end_) atomic_max(bids_ + (j - first_), best);
  }

  /// `sources_` notes where each row lay before this panel.
  CRUNCH_INLINE void exchange(const Worker& lane, int j, std::uint32_t mask) const {
    const auto exchange = [](auto& a, auto& b) CRUNCH_INLINED {
      const auto value = a;
      a = b;
      b = value;
    };
    for_each_index(lane, end_ - first_, [&](int k) CRUNCH_INLINED {
      const auto pivot = static_cast<int>(~bids_[j - first_] & mask);
      exchange(rows_(pivot, first_ + k), rows_(j, first_ + k));
      if (k > 0) return;
      exchange(origins_[pivot], origins_[j]);
      exchange(sources_[pivot], sources_[j]);
    });
  }

  /// An LU also fetches the pivots' rows of the earlier panels.
  CRUNCH_INLINE void store(const Worker& lane) const {
    if constexpr (!positive) {
      for_each_cell(lane, 0, first_, [&](int k, int j) CRUNCH_INLINED {
        if (j < end_) copy_async(&before(k, j), &item_.factors(sources_[j], k));
      });
    }
    for_each_from(lane, first_, [&](int i) CRUNCH_INLINED {
      if (i < end_) take_pivot(i);
      CRUNCH_UNROLL_BY(4)
      for (int j = first_; j < (positive ? std::min(end_, i + 1) : end_); ++j)
        item_.factors(i, j) = rows_(i, j);
    });
    await_copies();
  }

  /// In the earlier panels, the rows that gave way to a pivot from further down take its place.
  CRUNCH_INLINE void move_displaced_rows(const Worker& lane) const {
    constexpr int run = 4;
    for_each_cell(lane, 0, first_ / run, [&](int k, int j) CRUNCH_INLINED {
      const int place = j < end_ ? sources_[j] : 0;
      if (place < end_) return;
      T values[run];
      CRUNCH_UNROLL
      for (int d = 0; d < run; ++d) values[d] = item_.factors(sources_[place], run * k + d);
      CRUNCH_UNROLL
      for (int d = 0; d < run; ++d) item_.factors(place, run * k + d) = values[d];
    });
  }

  /// Puts the pivots' rows of L in their places, and finds the panel's rows of U.
  CRUNCH_INLINE void finish_upper(const Worker& lane) const {
    for_each_cell(lane, 0, first_, [&](int k, int j) CRUNCH_INLINED {
      if (j < end_) item_.factors(j, k) = before(k, j);
    });
    for_each_from(lane, end_, [&](int c) CRUNCH_INLINED {
      T column[width];
      CRUNCH_UNROLL_BY(16)
      for (int j = 0; j < width; ++j) column[j] = *element(origins_[first_ + j], c);
      if (item_.ridge != 0) {
        CRUNCH_UNROLL_BY(16)
        for (int j = 0; j < width; ++j)
          column[j] = origins_[first_ + j] == c ? column[j] + shift() : column[j];
      }
      if (first_ > 0) {
        subtract(column, item_.upper + c,
                 [](const T& u, const T& l, const T& sum) CRUNCH_INLINED { return mul_sub(l, u, sum); });
      }
      Real<T> above = real_part(diagonal_[c]);
      CRUNCH_UNROLL_BY(16)
      for (int j = 0; j < width; ++j) {
        CRUNCH_UNROLL_BY(16)
        for (int k = 0; k < j; ++k) column[j] = mul_sub(rows_(first_ + j, first_ + k), column[k], column[j]);
        item_.factors(first_ + j, c) = item_.upper[(first_ + j) * n_ + c] = column[j];
        above = above + magnitude(column[j]);
      }
      diagonal_[c] = scalar_cast<T>(above);
    });
  }

  /// Calls `body(i, j)` for the lane's cells in the rows [begin, end) of all `width` columns.
  template <class Body>
  CRUNCH_INLINE void for_each_cell(const Worker& lane, int begin, int end, const Body& body) const {
    for_each_index(lane, (end - begin) * width, [&](unsigned cell) CRUNCH_INLINED {
      body(begin + static_cast<int>(cell / width), first_ + static_cast<int>(cell % width));
    });
  }

 private:
  CRUNCH_INLINE void take_pivot(int i) const {
    const Real<T> origin = add_above_pivot(rows_, positive ? i : first_, i, real_part(diagonal_[i]));
    diagonal_[i] = rows_(i, i);
    worsen(verdict(), judge_pivot<How>(n_, diagonal_[i], origin));
  }

  [[nodiscard]] CRUNCH_INLINE std::uint32_t* verdict() const { return bids_ + width; }
  [[nodiscard]] CRUNCH_INLINE T& shift() const { return diagonal_[n_]; }
  [[nodiscard]] CRUNCH_INLINE T& before(int k, int j) const { return before_[k * width + j - first_]; }
  [[nodiscard]] CRUNCH_INLINE const T* element(int i, int j) const {
    return item_.a.data + i * item_.a.layout.strides[0] + j * item_.a.layout.strides[1];
  }

  template <class Body>
  CRUNCH_INLINE void for_each_from(const Worker& lane, int begin, const Body& body) const {
    for_each_index(lane, n_ - begin, [&](int i) CRUNCH_INLINED { body(begin + i); });
  }

  /// Lets `body` change row `i` in registers. Its cells past the last column hold anything, and are never
  /// used.
  template <class Body>
  CRUNCH_INLINE void with_row(int i, const Body& body) const {
    T* const cells = &rows_(i, first_);
    T row[width];
    CRUNCH_UNROLL_BY(16)
    for (int j = 0; j < width; ++j) row[j] = cells[j];
    body(row);
    CRUNCH_UNROLL_BY(16)
    for (int j = 0; j < width; ++j) cells[j] = row[j];
  }

  /// For each k before the panel, `sums[j] = less(own[k * n], before(k, j), sums[j])`. The next factors from
  /// memory are on their way meanwhile.
  template <class Less>
  CRUNCH_INLINE void subtract(T (&sums)[width], const T* own, const Less& less) const {
    constexpr int depth = (is_complex<T> ? 32 : 32 * sizeof(T) / 4) / sizeof(T);
    constexpr int packet = Packet<T>::size;
    const auto* shared = reinterpret_cast<const Packet<T>*>(before_);
    T coming[depth];
    const auto fetch = [&]() CRUNCH_INLINED {
      CRUNCH_UNROLL
      for (int d = 0; d < depth; ++d, own += n_) coming[d] = *own;
    };
    fetch();
    CRUNCH_ROLLED
    for (int k = depth; k <= first_; k += depth) {
      T factors[depth];
      CRUNCH_UNROLL
      for (int d = 0; d < depth; ++d) factors[d] = coming[d];
      if (k < first_) fetch();
      CRUNCH_UNROLL_BY(8)
      for (int d = 0; d < depth; ++d) {
        CRUNCH_UNROLL_BY(16)
        for (int j = 0; j < width; j += packet) {
          const Packet<T> others = *shared++;
          CRUNCH_UNROLL
          for (int e = 0; e < packet; ++e) sums[j + e] = less(factors[d], others.values[e], sums[j + e]);
        }
      }
    }
  }

  const PanelItem<T>& item_;
  int n_;
  int first_;
  int end_;
  /// What the earlier panels give this one lies in the place of their rows.
  T* before_;
  /// It is indexed as the matrix is.
  ByRows<T> rows_;
  /// The pivots, and in the place of those to come what is known of their origins, for `judge_pivot`.
  T* diagonal_;
  int* origins_;
  int* sources_;
  std::uint32_t* bids_;
};

/// Factors one matrix of order `n`, with any number of lanes. They call `finished(panel, lane)` for each
/// panel of L. Returns a Panel that knows all the pivots and origins. `scratch` holds `panel_elements(n,
/// sizeof(T))`.
template <Assume How, class T, class Finished>
CRUNCH_INLINE Panel<T, How> team_factor_in_panels(const Lanes& lanes, int n, const PanelItem<T>& item,
                                                  T* scratch, const Finished& finished) {
  const Panel<T, How> whole(item, n, 0, scratch);
  [[maybe_unused]] const std::uint32_t mask = detail::row_mask(n);
  lanes.phase([&](const Worker& lane) CRUNCH_INLINED { whole.begin(lane); });
  CRUNCH_ROLLED
  for (int first = 0; first < n; first += whole.width) {
    const Panel<T, How> panel(item, n, first, scratch);
    const auto phase = [&](const auto& step) CRUNCH_INLINED { lanes.opaque().phase(step); };
    phase([&](const Worker& lane) CRUNCH_INLINED { panel.load(lane); });
    phase([&](const Worker& lane) CRUNCH_INLINED { panel.subtract_earlier_panels(lane); });
    if constexpr (How == Assume::positive) {
      CRUNCH_ROLLED
      for (int j = first; j < panel.end(); ++j)
        phase([&](const Worker& lane) CRUNCH_INLINED { panel.finish_column(lane, j); });
      phase([&](const Worker& lane) CRUNCH_INLINED { panel.finish_rows(lane); });
    } else {
      CRUNCH_ROLLED
      for (int j = first; j <= panel.end(); ++j) {
        phase([&](const Worker& lane) CRUNCH_INLINED { panel.eliminate_before(lane, j, mask); });
        if (j < panel.end()) phase([&](const Worker& lane) CRUNCH_INLINED { panel.exchange(lane, j, mask); });
      }
    }
    phase([&](const Worker& lane) CRUNCH_INLINED {
      panel.store(lane);
      finished(panel, lane);
    });
    if constexpr (How == Assume::general) {
      phase([&](const Worker& lane) CRUNCH_INLINED { panel.move_displaced_rows(lane); });
      phase([&](const Worker& lane) CRUNCH_INLINED { panel.finish_upper(lane); });
    }
  }
  return whole;
}

}  // namespace crunch
