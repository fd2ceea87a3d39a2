#include "crunch/solve/gpu/systems.hpp"

#include "crunch/solve/detail/solve_kernels.hpp"
#include "crunch/solve/gpu/register_limits.hpp"

namespace crunch::detail {
namespace {

template <class T, Assume How, class Limits>
struct SolveInRegisters : Limits {
  RegisterPlan plan;
  SolveOperands<T> operands;
  Batch<System::operand_count> batch;

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    WarpCrews::run(lanes, plan.crews, batch.count, [&](const WarpCrews& crews) CRUNCH_INLINED {
      const RegisterFactors<T, How, Limits::capacity> factors(crews, plan, scratch[Slot<T>{}]);
      Outcome* const verdicts = scratch[Slot<Outcome>{plan.matrix_bytes(sizeof(T))}];
      const auto at = [&](int crew) CRUNCH_INLINED { return batch(crews.item(crew)); };
      crews.phase([&](int crew, const Worker& lane) CRUNCH_INLINED {
        factors.fetch(crew, lane, operands.a_walk.view(operands.a + at(crew)[System::a]));
        operands.b_walk.fetch(lane, {plan.n, plan.columns}, operands.b + at(crew)[System::b],
                              factors.sides(crew));
        await_copies();
      });
      team_add_ridge(crews, plan.n, operands.ridge,
                     [&](int crew) CRUNCH_INLINED { return factors.matrix(crew); });
      factors.factor([&](int crew, const Worker& lane, Outcome outcome) CRUNCH_INLINED {
        if (lane.rank == 0) verdicts[crew] = outcome;
      });
      factors.solve();
      finish_solutions(
          crews, {plan.n, plan.columns}, operands, at,
          [&](int crew) CRUNCH_INLINED { return factors.unknowns(crew); }, verdicts);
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

}  // namespace

template <Assume How, class T>
void solve_in_registers(const ExecutionSpace& space, const Machine& machine, const RegisterPlan& plan,
                        const SolveOperands<T>& operands, const BatchAxes<System::operand_count>& axes) {
  const int bytes = plan.matrix_bytes(sizeof(T)) + plan.crews.count;
  with_register_limits<T, How>(plan, [&]<class Limits>(Limits) {
    for (const auto& batch : axes.batches()) {
      launch_teams("crunch::solve::in_registers", space,
                   WarpCrews::launch(plan.crews, batch.count, bytes, machine),
                   SolveInRegisters<T, How, Limits>{{}, plan, operands, batch});
    }
  });
}

template <Assume How, class T>
void solve_long_columns(const ExecutionSpace& space, const Machine& machine, int n,
                        const SolveOperands<T>& operands, const Batch<System::operand_count>& batch) {
  const int team_lanes = std::min(round_up(n, warp_lanes), Crews::max_lanes);
  launch_teams("crunch::solve::long_columns", space,
               {batch.count, team_lanes, n * int{sizeof(T)}, machine.lane_order},
               SolveLongColumns<T, How>{n, Divisor(team_lanes), operands, batch});
}

#define CRUNCH_FOR(How, T)                                                                                   \
  template void solve_in_registers<How>(const ExecutionSpace&, const Machine&, const RegisterPlan&,          \
                                        const SolveOperands<T>&, const BatchAxes<System::operand_count>&);   \
  template void solve_long_columns<How>(const ExecutionSpace&, const Machine&, int, const SolveOperands<T>&, \
                                        const Batch<System::operand_count>&)

CRUNCH_FOR(Assume::general, f32);
CRUNCH_FOR(Assume::general, f64);
CRUNCH_FOR(Assume::general, c64);
CRUNCH_FOR(Assume::general, c128);
CRUNCH_FOR(Assume::positive, f32);
CRUNCH_FOR(Assume::positive, f64);
CRUNCH_FOR(Assume::positive, c64);
CRUNCH_FOR(Assume::positive, c128);

#undef CRUNCH_FOR

}  // namespace crunch::detail
