#pragma once

// A system is solved by one crew in scratch, or in two kernels: crews factor each distinct A into memory, and
// then a lane takes each column of B.

#include "crunch/solve/detail/factor_limits.hpp"
#include "crunch/solve/substitution.hpp"
#include "crunch/solve/team_lu.hpp"
#include "crunch/team/batch.hpp"

namespace crunch::detail {

/// The offsets of a system. `stored` numbers the distinct A.
struct System {
  enum Operand { a, b, x, outcome, stored, operand_count };
  using At = Offsets<operand_count>;
};

template <class T>
struct SolveOperands {
  const T* a;
  const T* b;
  T* x;
  Outcome* outcomes;
  MatrixWalk a_walk;
  MatrixWalk b_walk;
  MatrixWalk x_walk;
  double ridge;
  /// By columns, `n` by `n + 1` for each distinct A. The last column says which row of B goes with each row.
  T* factors;
  Outcome* factor_outcomes;

  [[nodiscard]] CRUNCH_INLINE ByColumns<T> stored(const System::At& at, int n) const {
    return {factors + at[System::stored] * n * (n + 1), n};
  }

  /// The element of a column of B that goes with row `i` of the stored factors.
  template <Assume How>
  [[nodiscard]] CRUNCH_INLINE T side(const System::At& at, int n, int i) const {
    const int row = How == Assume::general ? static_cast<int>(real_part(stored(at, n)(i, n))) : i;
    return b[at[System::b] + row * b_walk.stride(0)];
  }
};

/// The outcome of a system, from that of its factors and from `first_unknown(column)`. The first unknown is
/// found last, so whatever isn't finite has reached it. Only then is B read, to see whether it is to blame.
template <class T, class FirstUnknown>
CRUNCH_INLINE Outcome judge_solution(Outcome outcome, int n, Index columns, const FirstUnknown& first_unknown,
                                     const T* b, const MatrixWalk& b_walk) {
  CRUNCH_ROLLED
  for (Index column = 0; n > 0 && column < columns && outcome != Outcome::failed; ++column) {
    if (is_finite(first_unknown(column))) continue;
    outcome = Outcome::failed;
    CRUNCH_ROLLED
    for (int i = 0; i < n; ++i) {
      // Halved, the parts of a finite complex number have a finite sum.
      const T value = b[i * b_walk.stride(0) + column * b_walk.stride(1)] * Real<T>{0.5};
      if (!is_finite(value)) outcome = Outcome::failed_right_side;
    }
  }
  return outcome;
}

/// Whether the column of X that begins with `first_unknown` becomes NaN.
template <class T>
CRUNCH_INLINE bool is_void(Outcome outcome, const T& first_unknown) {
  return outcome == Outcome::failed || (outcome == Outcome::failed_right_side && !is_finite(first_unknown));
}

/// The steps that both kernels with crews have in common.
template <class T, Assume How, class Limits>
struct CrewKernel : Limits {
  static constexpr bool positive = How == Assume::positive;
  static constexpr int registers = !Limits::in_scratch ? (sizeof(T) == 16 ? 128 : 80)
                                   : sizeof(T) == 16   ? (positive && Limits::large_scratch ? 128 : 80)
                                                       : (sizeof(T) == 4 && Limits::is_small ? 40 : 64);

  FactorPlan plan;
  SolveOperands<T> operands;
  Batch<System::operand_count> batch;

  [[nodiscard]] int scratch_bytes() const { return verdict_offset() + plan.crews.count; }
  [[nodiscard]] CRUNCH_INLINE int verdict_offset() const {
    return plan.matrix_bytes(sizeof(T)) + Bids::bytes(plan.crews);
  }
  [[nodiscard]] CRUNCH_INLINE Outcome& verdict(Scratch scratch, int crew) const {
    return scratch[Slot<Outcome>{verdict_offset()}][crew];
  }
  [[nodiscard]] CRUNCH_INLINE Bids bids(Scratch scratch, int crew, const Worker& lane) const {
    return {scratch[Slot<std::byte>{plan.matrix_bytes(sizeof(T))}], crew, lane};
  }

  [[nodiscard]] CRUNCH_INLINE auto matrix_in(Scratch scratch, int crew) const {
    T* const data = scratch[Slot<T>{}] + crew * plan.crews.pitch;
    if constexpr (positive) {
      return Packed<T>{data};
    } else {
      return ByRows<T>{data, (plan.n + plan.columns) | 1};
    }
  }

  template <class MatrixOf>
  CRUNCH_INLINE void lu(const CrewLanes& crews, const LuColumns& columns, const MatrixOf& matrix_of,
                        Scratch scratch) const {
    const auto bids_of = [&](int crew, const Worker& lane)
                             CRUNCH_INLINED { return bids(scratch, crew, lane); };
    if constexpr (!Limits::in_scratch) {
      if (plan.in_panels)
        return team_factor_in_panels<How>(crews, plan, matrix_of, scratch[Slot<T>{}], bids_of);
    }
    team_lu<Limits::is_small || sizeof(T) == 16 ? 4 : 8>(crews, columns, matrix_of, bids_of);
  }

  /// Loads A, lets `load_more(crew, lane)` fill the `columns` beside it, factors it and inverts the pivots.
  template <class MatrixOf, class LoadMore>
  CRUNCH_INLINE void factor(const CrewLanes& crews, const LuColumns& columns, const MatrixOf& matrix_of,
                            const LoadMore& load_more, Scratch scratch) const {
    const int n = plan.n;
    crews.phase([&](int crew, const Worker& lane) CRUNCH_INLINED {
      load_matrix<positive>(lane, operands.a_walk, {n, n}, operands.a + batch(crews.item(crew))[System::a],
                            matrix_of(crew));
      load_more(crew, lane);
      bids(scratch, crew, lane).open();
      await_copies();
    });
    team_add_ridge(crews, n, operands.ridge, matrix_of);
    if constexpr (positive) {
      Limits::cholesky(crews, plan, matrix_of, scratch);
    } else {
      lu(crews, columns, matrix_of, scratch);
    }
    crews.phase([&](int crew, const Worker& lane) CRUNCH_INLINED {
      if (lane.rank > 0) return;
      verdict(scratch, crew) = positive ? judge_cholesky(n, matrix_of(crew)) : judge_lu(n, matrix_of(crew));
    });
    crews.phase([&](int crew, const Worker& lane) CRUNCH_INLINED {
      const auto own = matrix_of(crew);
      for_each_index(lane, n, [&](int i) CRUNCH_INLINED { own(i, i) = inverted_pivot<How>(own(i, i)); });
    });
  }
};

template <class T, Assume How, class Limits>
struct FusedSolve : CrewKernel<T, How, Limits> {
  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    const SolveOperands<T>& data = this->operands;
    const int n = this->plan.n;
    const int columns = this->plan.columns;
    const CrewLanes crews(lanes, this->plan.crews, this->batch.count);
    const auto at = [&](int crew) CRUNCH_INLINED { return this->batch(crews.item(crew)); };
    const auto matrix_of = [&](int crew) CRUNCH_INLINED { return this->matrix_in(scratch, crew); };
    const auto sides_of = [&](int crew) CRUNCH_INLINED {
      if constexpr (How == Assume::positive) {
        return ByRows<T>{&matrix_of(crew)(n, 0), columns};
      } else {
        return ByRows<T>{&matrix_of(crew)(0, n), matrix_of(crew).pitch};
      }
    };
    const auto load_sides = [&](int crew, const Worker& lane) CRUNCH_INLINED {
      data.b_walk.fetch(lane, {n, columns}, data.b + at(crew)[System::b], sides_of(crew));
    };

    this->factor(crews, {n, n + columns, n + columns}, matrix_of, load_sides, scratch);
    // Elimination has done the forward half of an LU.
    if constexpr (How == Assume::positive)
      team_substitute<How, Substitution::forward>(crews, n, columns, matrix_of, sides_of);
    team_substitute<How, Substitution::backward>(crews, n, columns, matrix_of, sides_of);
    crews.phase([&](int crew, const Worker& lane) CRUNCH_INLINED {
      if (lane.rank > 0) return;
      const auto first_unknown = [&](Index j)
                                     CRUNCH_INLINED { return sides_of(crew)(0, static_cast<int>(j)); };
      Outcome& outcome = this->verdict(scratch, crew);
      outcome = judge_solution(outcome, n, columns, first_unknown, data.b + at(crew)[System::b], data.b_walk);
      data.outcomes[at(crew)[System::outcome]] = outcome;
    });
    crews.each([&](int crew, const Worker& lane) CRUNCH_INLINED {
      const auto x = sides_of(crew);
      const Outcome outcome = this->verdict(scratch, crew);
      data.x_walk.store(lane, {n, columns}, data.x + at(crew)[System::x], [&](int i, int j) CRUNCH_INLINED {
        return is_void(outcome, x(0, j)) ? not_a_number<T>() : x(i, j);
      });
    });
  }
};

template <class T, Assume How, class Limits>
struct StoreFactors : CrewKernel<T, How, Limits> {
  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    constexpr bool pivots = How == Assume::general;
    const int n = this->plan.n;
    const CrewLanes crews(lanes, this->plan.crews, this->batch.count);
    const auto at = [&](int crew) CRUNCH_INLINED { return this->batch(crews.item(crew)); };
    const auto matrix_of = [&](int crew) CRUNCH_INLINED {
      if constexpr (Limits::in_scratch) {
        return this->matrix_in(scratch, crew);
      } else {
        return this->operands.stored(at(crew), n);
      }
    };
    const auto number_rows = [&](int crew, const Worker& lane) CRUNCH_INLINED {
      for_each_index(lane, pivots ? n : 0,
                     [&](int i) CRUNCH_INLINED { matrix_of(crew)(i, n) = scalar_cast<T>(i); });
    };

    this->factor(crews, {n, n, n + 1}, matrix_of, number_rows, scratch);
    crews.each([&](int crew, const Worker& lane) CRUNCH_INLINED {
      if (lane.rank == 0)
        this->operands.factor_outcomes[at(crew)[System::stored]] = this->verdict(scratch, crew);
      const ByColumns<T> stored = this->operands.stored(at(crew), n);
      for_each_index(lane, Limits::in_scratch ? n : 0, [&](int i) CRUNCH_INLINED {
        for (int j = 0; j <= (pivots ? n : i); ++j) stored(i, j) = matrix_of(crew)(i, j);
      });
    });
  }
};

/// A lane solves for one column. It works in scratch if the columns of a team fit there, and else in X.
template <class T, Assume How>
struct SolveColumns {
  static constexpr int max_lanes = 64;
  static constexpr int registers = 64;

  int n;
  bool in_scratch;
  SolveOperands<T> operands;
  /// Of columns.
  Batch<System::operand_count> batch;

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      const int column = lanes.team().rank * lane.count + lane.rank;
      if (column >= batch.count) return;
      const System::At at = batch(column);
      const ByColumns<T> factors = operands.stored(at, n);
      const auto x = operands.x_walk.view(operands.x + at[System::x]);
      T* const first = in_scratch ? scratch[Slot<T>{}] + lane.rank : x.data;
      const Index step = in_scratch ? lane.count : x.layout.strides[0];
      const auto y = [&](int i) CRUNCH_INLINED -> T& { return first[i * step]; };

      for (int i = 0; i < n; ++i) y(i) = operands.template side<How>(at, n, i);
      substitute<How, Substitution::forward>(n, factors, y);
      substitute<How, Substitution::backward>(n, factors, y);
      for (int i = 0; in_scratch && i < n; ++i) x.set({i, 0}, y(i));
    });
  }
};

/// A team solves for one column in scratch, where the columns are too few to keep a GPU's lanes busy.
template <class T, Assume How>
struct SolveLongColumns {
  static constexpr int max_lanes = Crews::max_lanes;
  static constexpr int registers = 40;

  int n;
  Divisor lane_count;
  SolveOperands<T> operands;
  /// Of columns.
  Batch<System::operand_count> batch;

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    const CrewLanes team(lanes, lane_count);
    const System::At at = batch(lanes.team().rank);
    const ByColumns<T> factors = operands.stored(at, n);
    const ByRows<T> y{scratch[Slot<T>{}], 1};
    const auto factors_of = [&](int /*crew*/) CRUNCH_INLINED { return factors; };
    const auto sides_of = [&](int /*crew*/) CRUNCH_INLINED { return y; };
    lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
      for_each_index(lane, n, [&](int i) CRUNCH_INLINED { y(i, 0) = operands.template side<How>(at, n, i); });
    });
    team_substitute<How, Substitution::forward>(team, n, 1, factors_of, sides_of);
    team_substitute<How, Substitution::backward>(team, n, 1, factors_of, sides_of);
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      const auto x = operands.x_walk.view(operands.x + at[System::x]);
      for_each_index(lane, n, [&](int i) CRUNCH_INLINED { x.set({i, 0}, y(i, 0)); });
    });
  }
};

/// After SolveColumns, decides the outcome of one system.
template <class T>
struct JudgeSolution {
  int n;
  Index columns;
  SolveOperands<T> operands;

  CRUNCH_INLINE void operator()(const System::At& at) const {
    T* const x = operands.x + at[System::x];
    const MatrixWalk& walk = operands.x_walk;
    const auto first_unknown = [&](Index column) CRUNCH_INLINED { return x[column * walk.stride(1)]; };
    const Outcome outcome = judge_solution(operands.factor_outcomes[at[System::stored]], n, columns,
                                           first_unknown, operands.b + at[System::b], operands.b_walk);
    operands.outcomes[at[System::outcome]] = outcome;
    for (Index column = 0; has_failed(outcome) && n > 0 && column < columns; ++column) {
      if (!is_void(outcome, first_unknown(column))) continue;
      for (int i = 0; i < n; ++i) x[i * walk.stride(0) + column * walk.stride(1)] = not_a_number<T>();
    }
  }
};

}  // namespace crunch::detail
