#pragma once

// What comes before and after the rounds of detail/by_gram.hpp. The scaling, the order and the phases are
// those of `team_svd`.

#include "crunch/eigen/detail/tasks.hpp"
#include "crunch/eigen/gpu/svd_scratch.hpp"
#include "crunch/eigen/gpu/team_tall.hpp"
#include "crunch/vendor/peaks.hpp"

namespace crunch::eigen {

template <class T>
class SvdOperands {
 public:
  using W = Wide<T>;
  using R = Real<T>;
  using Task = SvdTask<T>;

  CRUNCH_INLINE SvdOperands(const Lanes& lanes, const GramSvdPlan& plan, const TallMatrix<T>& b,
                            const SvdScratch<W>& room)
      : lanes_(lanes), rows_(plan.rows), has_vectors_(plan.has_vectors), b_(b), room_(room) {}

  /// B becomes A, divided by the unit that it returns.
  [[nodiscard]] CRUNCH_INLINE R load(const Task& task, const At& at) const {
    each_column([&](int k) CRUNCH_INLINED {
      room_.notes(k) = ColumnNotes<W>{};
      if (k == 0) *room_.peak() = *room_.poll() = 0;
    });
    b_.for_each_share(lanes_, lies_by_columns(task.a), [&](const Share& share) CRUNCH_INLINED {
      const T* const column = &task.a(at[Task::matrix], 0, share.column);
      const auto fetch = [&](int i) CRUNCH_INLINED {
        Rows rows;
        each_row(i, [&](int row, int e) CRUNCH_INLINED {
          rows.values[e] = row < rows_ ? column[row * task.a.row_step] : T{};
        });
        return rows;
      };
      std::uint32_t peak = 0;
      b_.for_each(share, fetch, [&](int i, const Rows& rows) CRUNCH_INLINED {
        b_(i, share.column) = rows;
        each_row(i, [&](int /*row*/, int e) CRUNCH_INLINED {
          peak = max(peak, vendor::leading_word(real_part(rows.values[e])));
          if constexpr (is_complex<T>) peak = max(peak, vendor::leading_word(rows.values[e].im));
        });
      });
      atomic_max(room_.peak(), peak);
    });
    const R unit = vendor::unit_of_peak<R>(*room_.peak());
    // Ordinary numbers need no scaling, even for the sweeps in single precision.
    if (unit > R{0x1p-12} && unit < R{0x1p12}) return 1;
    const R factor = 1 / unit;
    b_.for_each_share(lanes_, true, [&](const Share& share) CRUNCH_INLINED {
      b_.for_each(share, [&](int i, Rows rows) CRUNCH_INLINED {
        each_row(i, [&](int /*row*/, int e) CRUNCH_INLINED { rows.values[e] = rows.values[e] * factor; });
        b_(i, share.column) = rows;
      });
    });
    return unit;
  }

  /// The singular values are the lengths of B's columns, and U has their directions.
  CRUNCH_INLINE void store(const Task& task, const At& at, R unit, bool is_good) const {
    if (is_good) measure();
    each_column([&](int k) CRUNCH_INLINED {
      const auto key = [&](int i) CRUNCH_INLINED { return -room_.notes(i).square; };
      const int place = room_.notes(k).place = is_good ? as_index(place_among(b_.columns, k, key)) : k;
      const double length = sqrt(room_.notes(k).square);
      const R value = result_or_nan(is_good, static_cast<R>(length < 4 * least_length<T> ? 0 : length));
      if (task.kept.has(place))
        task.values[at[Task::value] + place * task.value_step] = task.units != nullptr ? value : value * unit;
      if (k == 0 && task.units != nullptr) task.units[at[Task::unit]] = unit;
      if (k == 0) task.outcomes[at[Task::outcome]] = outcome_of(is_good);
    });
    if (!has_vectors_) return;
    if (is_good) find_phases(task.ruled);
    store_vectors(task, at, is_good);
  }

 private:
  using Rows = typename TallMatrix<T>::Rows;
  using Share = typename TallMatrix<T>::Share;

  template <class Element>
  [[nodiscard]] CRUNCH_INLINE static bool lies_by_columns(const Matrices<Element>& matrices) {
    return abs(matrices.row_step) < abs(matrices.column_step);
  }

  template <class Body>
  CRUNCH_INLINE void each_column(const Body& body) const {
    lanes_.phase([&](const Worker& lane) CRUNCH_INLINED {
      if (lane.rank < b_.columns) body(lane.rank);
    });
  }

  /// Calls `body(row, e)` for the elements of a packet.
  template <class Body>
  CRUNCH_INLINE static void each_row(int packet, const Body& body) {
    CRUNCH_UNROLL
    for (int e = 0; e < Rows::size; ++e) body(packet * Rows::size + e, e);
  }

  /// Kahan's sum, which keeps the errors of equal terms from adding up.
  struct CarefulSum {
    double total = 0;
    double excess = 0;

    CRUNCH_INLINE void add(double term) {
      const double before = total;
      term -= excess;
      total += term;
      excess = total - before - term;
    }
  };

  /// Finds the squared lengths of B's columns, and their peaks.
  CRUNCH_INLINE void measure() const {
    b_.for_each_share(lanes_, true, [&](const Share& share) CRUNCH_INLINED {
      CarefulSum sum;
      std::uint32_t peak = 0;
      b_.for_each(share, [&](int i, const Rows& rows) CRUNCH_INLINED {
        double part = 0;
        each_row(i, [&](int /*row*/, int e) CRUNCH_INLINED {
          const double square = add_square(scalar_cast<W>(rows.values[e]));
          part += square, peak = max(peak, vendor::leading_word(square));
        });
        sum.add(part);
      });
      room_.sums()[share.first * b_.columns + share.column] = sum.total;
      atomic_max(&room_.notes(share.column).peak, peak);
    });
    each_column([&](int k) CRUNCH_INLINED {
      CarefulSum sum;
      CRUNCH_ROLLED
      for (int i = 0; i < b_.down.value(); ++i) sum.add(room_.sums()[i * b_.columns + k]);
      room_.notes(k).square = sum.total;
    });
  }

  [[nodiscard]] CRUNCH_INLINE static double enough_for(const ColumnNotes<W>& notes) {
    return 0.99 * 0.99 * vendor::number_of_word<double>(notes.peak);
  }

  CRUNCH_INLINE void find_leaders_of_b() const {
    b_.for_each_share(lanes_, true, [&](const Share& share) CRUNCH_INLINED {
      const double enough = enough_for(room_.notes(share.column));
      int leader = 0;
      b_.for_each(share, [&](int i, const Rows& rows) CRUNCH_INLINED {
        each_row(i, [&](int row, int e) CRUNCH_INLINED {
          if (add_square(scalar_cast<W>(rows.values[e])) >= enough) leader = max(leader, rows_ - row);
        });
      });
      if (leader > 0) atomic_max(&room_.notes(share.column).leader, leader);
    });
  }

  /// By the rule of `fix_phase`.
  CRUNCH_INLINE void find_phases(RuledSide ruled) const {
    const int n = b_.columns;
    const Square<W> v = room_.v();
    if (ruled == RuledSide::left) find_leaders_of_b();
    each_column([&](int k) CRUNCH_INLINED {
      ColumnNotes<W>& own = room_.notes(k);
      if (ruled == RuledSide::right) {
        own.peak = 0;
        CRUNCH_ROLLED
        for (int i = 0; i < n; ++i) own.peak = max(own.peak, vendor::leading_word(add_square(v(i, k))));
        CRUNCH_ROLLED
        for (own.leader = n; add_square(v(n - own.leader, k)) < enough_for(own);) --own.leader;
      }
      const W pivot =
          ruled == RuledSide::right ? v(n - own.leader, k) : scalar_cast<W>(b_.column(k)[rows_ - own.leader]);
      own.phase = is_complex<T> ? conj(pivot) * normal_inverse_root(add_square(pivot))
                                : scalar_cast<W>(std::copysign(1.0, real_part(pivot)));
    });
  }

  CRUNCH_INLINE void store_vectors(const Task& task, const At& at, bool is_good) const {
    const int n = b_.columns;
    const bool rules_v = task.ruled == RuledSide::right;
    const auto result = [&](const T& element, bool is_leader) CRUNCH_INLINED {
      return result_or_nan(is_good, is_leader ? scalar_cast<T>(real_part(element)) : element);
    };
    b_.for_each_share(lanes_, lies_by_columns(task.left), [&](const Share& share) CRUNCH_INLINED {
      const ColumnNotes<W> own = room_.notes(share.column);
      const int leader = (rules_v ? n : rows_) - static_cast<int>(own.leader);
      if (!task.kept.has(own.place)) return;
      CRUNCH_ROLLED
      for (int i = share.first; i < n; i += share.step) {
        task.right(at[Task::right_vector], i, own.place) =
            result(scalar_cast<T>(conj(room_.v()(i, share.column) * own.phase)), rules_v && i == leader);
      }
      const T scale = scalar_cast<T>(own.phase * normal_inverse_root(own.square));
      T* const column = &task.left(at[Task::left_vector], 0, own.place);
      b_.for_each(share, [&](int i, const Rows& rows) CRUNCH_INLINED {
        each_row(i, [&](int row, int e) CRUNCH_INLINED {
          if (row < rows_)
            column[row * task.left.row_step] = result(rows.values[e] * scale, !rules_v && row == leader);
        });
      });
    });
  }

  Lanes lanes_;
  int rows_;
  bool has_vectors_;
  TallMatrix<T> b_;
  SvdScratch<W> room_;
};

}  // namespace crunch::eigen
