#pragma once

// Factorisations of a small matrix by a crew within one warp. A lane keeps its row in registers, and each
// step moves the row one place to the left as it updates it. So the pivot's column is always in the first
// register, and the loop over the steps stays rolled. The bits are those of `team_lu`, `team_cholesky` and
// `team_substitute`.

#include "crunch/core/packet.hpp"
#include "crunch/solve/detail/register_plan.hpp"
#include "crunch/solve/detail/substitution.hpp"
#include "crunch/solve/team_lu.hpp"
#include "crunch/team/warp_crews.hpp"

namespace crunch {

/// An upper triangle in scratch, each of whose rows begins with its diagonal, at a packet's border.
template <class T>
struct FromDiagonal {
  T* data;
  int pitch;

  CRUNCH_INLINE T& operator()(int i, int j) const { return data[i * (pitch - 1) + j]; }
};

/// Up to `Capacity` elements, of which a routine touches the runs that hold the first `length`.
template <class T, int Capacity>
struct RegisterRow {
  using Run = Packet<T, RegisterPlan::run>;

  T values[Capacity];

  CRUNCH_INLINE void load(const T* from, int length) {
    read(from, length, [&](int k, const T& value) CRUNCH_INLINED { values[k] = value; });
  }

  CRUNCH_INLINE void store(T* to, int length) const {
    for_each_run(length, [&](int first) CRUNCH_INLINED {
      Run run;
      CRUNCH_UNROLL
      for (int e = 0; e < Run::size; ++e) run.values[e] = values[first + e];
      *reinterpret_cast<Run*>(to + first) = run;
    });
  }

  /// Subtracts `factor` times the row `other`, or its conjugate, and drops the first element.
  template <bool Conjugate>
  CRUNCH_INLINE void eliminate(const T& factor, const T* other, int length) {
    read(other, length, [&](int k, const T& value) CRUNCH_INLINED {
      if (k > 0) values[k - 1] = mul_sub(factor, Conjugate ? conj(value) : value, values[k]);
    });
  }

 private:
  template <class Body>
  CRUNCH_INLINE static void for_each_run(int length, const Body& body) {
    CRUNCH_UNROLL
    for (int first = 0; first < Capacity; first += Run::size) {
      if (first > 0 && first >= length) break;
      body(first);
    }
  }

  template <class Take>
  CRUNCH_INLINE static void read(const T* from, int length, const Take& take) {
    for_each_run(length, [&](int first) CRUNCH_INLINED {
      const Run run = *reinterpret_cast<const Run*>(from + first);
      CRUNCH_UNROLL
      for (int e = 0; e < Run::size; ++e) take(first + e, run.values[e]);
    });
  }
};

/// The matrices of a team's crews, from their loading to their solutions. `Capacity` is a multiple of
/// `RegisterPlan::run`, and at least the plan's `length`.
template <class T, Assume How, int Capacity>
class RegisterFactors {
 public:
  static constexpr bool positive = How == Assume::positive;

  /// `scratch` holds `plan.matrix_bytes(sizeof(T))`.
  CRUNCH_INLINE RegisterFactors(const WarpCrews& crews, const RegisterPlan& plan, T* scratch)
      : crews_(crews), plan_(plan), scratch_(scratch) {}

  /// Where A, or its lower triangle, and B must be put before `factor`.
  [[nodiscard]] CRUNCH_INLINE ByRows<T> matrix(int crew) const { return {corner(crew), plan_.loaded_pitch}; }
  [[nodiscard]] CRUNCH_INLINE ByRows<T> sides(int crew) const {
    if constexpr (positive) return {&matrix(crew)(plan_.n, 0), plan_.columns};
    return {&matrix(crew)(0, plan_.n), plan_.loaded_pitch};
  }

  /// Starts copying the lane's part of A to `matrix(crew)`: a column, or a row if those lie side by side. See
  /// `await_copies`.
  CRUNCH_INLINE void fetch(int crew, const Worker& lane, const StridedView<const T, 2>& a) const {
    const auto [row_step, column_step] = a.layout.strides;
    const bool takes_row = row_step == 1;
    const T* from = a.data + lane.rank * (takes_row ? row_step : column_step);
    T* to = corner(crew) + lane.rank * (takes_row ? plan_.loaded_pitch : 1);
    CRUNCH_UNROLL_BY(4)
    for (int k = 0; k < plan_.n; ++k) {
      if (!positive || (takes_row ? k <= lane.rank : k >= lane.rank)) copy_async(to, from);
      from += takes_row ? column_step : row_step;
      to += takes_row ? 1 : plan_.loaded_pitch;
    }
  }

  /// After `factor`: U, or the transpose of L with the pivots on its diagonal.
  [[nodiscard]] CRUNCH_INLINE FromDiagonal<T> upper(int crew) const {
    return {corner(crew), plan_.factor_pitch};
  }
  /// After `solve`: X.
  [[nodiscard]] CRUNCH_INLINE ByRows<T> unknowns(int crew) const {
    if constexpr (positive) return sides(crew);
    return {&upper(crew)(0, plan_.n), plan_.factor_pitch - 1};
  }

  /// Calls `judged(crew, lane, outcome)` at the end. The outcome may be `doubtful`.
  template <class Judged>
  CRUNCH_INLINE void factor(const Judged& judged) const {
    CrewPrivate<Row> rows;
    CrewPrivate<Real<T>> diagonal;
    crews_.phase([&](int crew, const Worker& lane) CRUNCH_INLINED {
      rows(crew, lane).load(&matrix(crew)(lane.rank, 0), plan_.length);
      rows(crew, lane).place = lane.rank;
      if constexpr (positive) diagonal(crew, lane) = real_part(matrix(crew)(lane.rank, lane.rank));
    });
    [[maybe_unused]] const std::uint32_t mask = detail::row_mask(plan_.n);
    CRUNCH_ROLLED
    for (int j = 0; j < plan_.n; ++j) {
      if constexpr (positive) {
        share_column(rows, j);
      } else {
        share_pivot_row(rows, j, mask);
      }
      crews_.each([&](int crew, const Worker& lane) CRUNCH_INLINED {
        Row& row = rows(crew, lane);
        if (row.place <= j) return;
        const T* const shared = &upper(crew)(j, j);
        const T factor = positive ? row.values[0] : quotient(row.values[0], *shared);
        row.template eliminate<positive>(factor, shared, plan_.length - j);
      });
    }
    judge(diagonal, judged);
  }

  CRUNCH_INLINE void solve() const {
    CrewPrivate<Unknown> own;
    crews_.each([&](int crew, const Worker& lane) CRUNCH_INLINED {
      own(crew, lane).inverse = inverted_pivot<How>(upper(crew)(lane.rank, lane.rank));
    });
    CRUNCH_ROLLED
    for (int column = 0; column < plan_.columns; ++column) {
      crews_.each([&](int crew, const Worker& lane)
                      CRUNCH_INLINED { own(crew, lane).value = unknowns(crew)(lane.rank, column); });
      // Elimination has done the forward half of an LU.
      if constexpr (positive) substitute<Substitution::forward>(own);
      substitute<Substitution::backward>(own);
      crews_.phase([&](int crew, const Worker& lane)
                       CRUNCH_INLINED { unknowns(crew)(lane.rank, column) = own(crew, lane).value; });
    }
  }

 private:
  struct Row : RegisterRow<T, Capacity> {
    /// Rows are not exchanged. A lane only notes where its own would be.
    int place;
  };

  struct Unknown {
    T value;
    T inverse;

    [[nodiscard]] CRUNCH_INLINE T divided() const {
      return positive ? value * real_part(inverse) : value * inverse;
    }
  };

  [[nodiscard]] CRUNCH_INLINE T* corner(int crew) const { return scratch_ + crew * plan_.crews.pitch; }

  CRUNCH_INLINE void share_pivot_row(CrewPrivate<Row>& rows, int j, std::uint32_t mask) const {
    const auto bid = [&](int crew, const Worker& lane) CRUNCH_INLINED {
      const Row& row = rows(crew, lane);
      return row.place >= j ? detail::pivot_bid(row.values[0], row.place, mask) : 0U;
    };
    crews_.largest(bid, [&](int crew, const Worker& lane, std::uint32_t highest) CRUNCH_INLINED {
      const auto pivot = static_cast<int>(~highest & mask);
      int& place = rows(crew, lane).place;
      place = place == pivot ? j : place == j ? pivot : place;
    });
    crews_.phase([&](int crew, const Worker& lane) CRUNCH_INLINED {
      const Row& row = rows(crew, lane);
      if (row.place == j) row.store(&upper(crew)(j, j), plan_.length - j);
    });
  }

  CRUNCH_INLINE void share_column(CrewPrivate<Row>& rows, int j) const {
    const auto first = [&](int crew, const Worker& lane)
                           CRUNCH_INLINED -> T& { return rows(crew, lane).values[0]; };
    crews_.broadcast(
        j, [&](int crew, const Worker& lane) CRUNCH_INLINED { return real_part(first(crew, lane)); },
        [&](int crew, const Worker& lane, Real<T> pivot) CRUNCH_INLINED {
          if (lane.rank > j) first(crew, lane) = first(crew, lane) * (1 / std::sqrt(pivot));
        });
    crews_.phase([&](int crew, const Worker& lane) CRUNCH_INLINED {
      if (lane.rank >= j) upper(crew)(j, lane.rank) = first(crew, lane);
    });
  }

  /// `diagonal` is that of a positive A.
  template <class Judged>
  CRUNCH_INLINE void judge(CrewPrivate<Real<T>>& diagonal, const Judged& judged) const {
    const auto own = [&](int crew, const Worker& lane) CRUNCH_INLINED {
      const int j = lane.rank;
      return static_cast<std::uint32_t>(
          positive ? judge_pivot<How>(plan_.n, upper(crew)(j, j), diagonal(crew, lane))
                   : judge_lu_pivot(plan_.n, upper(crew), j));
    };
    crews_.largest(own, [&](int crew, const Worker& lane, std::uint32_t worst)
                            CRUNCH_INLINED { judged(crew, lane, static_cast<Outcome>(worst)); });
  }

  template <Substitution Way>
  CRUNCH_INLINE void substitute(CrewPrivate<Unknown>& own) const {
    constexpr bool forward = Way == Substitution::forward;
    CRUNCH_ROLLED
    for (int step = 0; step + 1 < plan_.n; ++step) {
      const int j = forward ? step : plan_.n - 1 - step;
      crews_.broadcast(
          j, [&](int crew, const Worker& lane) CRUNCH_INLINED { return own(crew, lane).divided(); },
          [&](int crew, const Worker& lane, const T& known) CRUNCH_INLINED {
            const int i = lane.rank;
            if (forward ? i <= j : i >= j) return;
            const T factor = forward ? upper(crew)(j, i) : upper(crew)(i, j);
            T& value = own(crew, lane).value;
            value = mul_sub(positive && !forward ? conj(factor) : factor, known, value);
          });
    }
    crews_.each([&](int crew, const Worker& lane)
                    CRUNCH_INLINED { own(crew, lane).value = own(crew, lane).divided(); });
  }

  const WarpCrews& crews_;
  const RegisterPlan& plan_;
  T* scratch_;
};

}  // namespace crunch
