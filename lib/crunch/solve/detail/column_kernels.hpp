#pragma once

// The second step of a solve in two: the columns of B, with factors that are stored in memory.

#include "crunch/solve/detail/systems.hpp"

namespace crunch::detail {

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
