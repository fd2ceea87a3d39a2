#pragma once

// A system is solved by one crew in scratch, or in two kernels: crews factor each distinct A into memory, and
// then a lane takes each column of B.

#include "crunch/solve/detail/factor_limits.hpp"
#include "crunch/solve/detail/systems.hpp"
#include "crunch/solve/team_panels.hpp"

namespace crunch::detail {

/// The steps that both kernels with crews have in common.
template <class T, Assume How, class Limits>
struct CrewKernel : Limits {
  static constexpr bool positive = How == Assume::positive;
  static constexpr int registers = [] {
    constexpr bool is_wide = sizeof(T) == 16;
    if (!Limits::in_scratch) return is_wide ? 128 : 80;
    if (is_wide) return positive && !Limits::is_small ? 128 : 80;
    return sizeof(T) == 4 && Limits::is_small ? 40 : 64;
  }();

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
      Limits::cholesky(crews, plan, matrix_of);
    } else {
      lu(crews, columns, matrix_of, scratch);
    }
    crews.phase([&](int crew, const Worker& lane) CRUNCH_INLINED {
      const auto own = matrix_of(crew);
      Outcome worst = Outcome::done;
      for_each_index(lane, n, [&](int j) CRUNCH_INLINED {
        if constexpr (positive) {
          const auto a = operands.a_walk.view(operands.a + batch(crews.item(crew))[System::a]);
          worst = std::max(worst, judge_pivot<How>(n, own(j, j), real_part(a.get({j, j}))));
        } else {
          worst = std::max(worst, judge_lu_pivot(n, own, j));
        }
      });
      bids(scratch, crew, lane).bid(static_cast<std::uint32_t>(worst));
    });
    crews.phase([&](int crew, const Worker& lane) CRUNCH_INLINED {
      if (lane.rank == 0) verdict(scratch, crew) = static_cast<Outcome>(bids(scratch, crew, lane).highest());
      const auto own = matrix_of(crew);
      for_each_index(lane, n, [&](int i) CRUNCH_INLINED { own(i, i) = inverted_pivot<How>(own(i, i)); });
    });
  }
};

/// Judges and stores the X that each crew has in `unknowns_of(crew)`. `verdicts` are those of the factors.
template <class T, class AllCrews, class At, class UnknownsOf>
CRUNCH_INLINE void finish_solutions(const AllCrews& crews, const Point<2>& size, const SolveOperands<T>& data,
                                    const At& at, const UnknownsOf& unknowns_of, Outcome* verdicts) {
  crews.phase([&](int crew, const Worker& lane) CRUNCH_INLINED {
    if (lane.rank > 0) return;
    const auto first_unknown = [&](Index j)
                                   CRUNCH_INLINED { return unknowns_of(crew)(0, static_cast<int>(j)); };
    verdicts[crew] = data.outcomes[at(crew)[System::outcome]] = judge_solution(
        verdicts[crew], size[0], size[1], first_unknown, data.b + at(crew)[System::b], data.b_walk);
  });
  crews.each([&](int crew, const Worker& lane) CRUNCH_INLINED {
    const auto x = unknowns_of(crew);
    const Outcome outcome = verdicts[crew];
    data.x_walk.store(lane, size, data.x + at(crew)[System::x], [&](int i, int j) CRUNCH_INLINED {
      return is_void(outcome, x(0, j)) ? not_a_number<T>() : x(i, j);
    });
  });
}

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
    finish_solutions(crews, {n, columns}, data, at, sides_of, &this->verdict(scratch, 0));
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

/// The same for a plan that is `in_panels`.
template <class T, Assume How>
struct StorePanels : PanelLimits<T> {
  int n;
  SolveOperands<T> operands;
  Batch<System::operand_count> batch;

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    const System::At at = batch(lanes.team().rank);
    const PanelItem<T> item{operands.a_walk.view(operands.a + at[System::a]), operands.ridge,
                            operands.stored(at, n),
                            How == Assume::general ? operands.work + at[System::stored] * n * n : nullptr};
    const auto panel =
        team_factor_in_panels<How>(lanes, n, item, scratch[Slot<T>{}], [](auto&&... /*unused*/) {});
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      if (lane.rank == 0) operands.factor_outcomes[at[System::stored]] = panel.judge();
      for_each_index(lane, n, [&](int i) CRUNCH_INLINED {
        item.factors(i, i) = inverted_pivot<How>(panel.pivot(i));
        item.factors(i, n) = scalar_cast<T>(panel.origin(i));
      });
    });
  }
};

}  // namespace crunch::detail
