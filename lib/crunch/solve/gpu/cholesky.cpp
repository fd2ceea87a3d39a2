#include "crunch/solve/detail/cholesky_work.hpp"
#include "crunch/solve/gpu/register_limits.hpp"
#include "crunch/solve/team_cholesky.hpp"

namespace crunch::detail::cholesky_kernels {
namespace {

template <class T, class Limits>
struct CholeskyInRegisters : Limits {
  RegisterPlan plan;
  CholeskyWork<T> all;

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    WarpCrews::run(lanes, plan.crews, all.batch.count, [&](const WarpCrews& crews) CRUNCH_INLINED {
      const RegisterFactors<T, Assume::positive, Limits::capacity> factors(crews, plan, scratch[Slot<T>{}]);
      const auto at = [&](int crew) CRUNCH_INLINED { return all.batch(crews.item(crew)); };
      crews.phase([&](int crew, const Worker& lane) CRUNCH_INLINED {
        factors.fetch(crew, lane, all.a_walk.view(all.a + at(crew)[matrix]));
        await_copies();
      });
      team_add_ridge(crews, plan.n, all.ridge, [&](int crew) CRUNCH_INLINED { return factors.matrix(crew); });
      CrewPrivate<Outcome> verdict;
      factors.factor([&](int crew, const Worker& lane, Outcome found)
                         CRUNCH_INLINED { verdict(crew, lane) = found; });
      crews.phase([&](int crew, const Worker& lane) CRUNCH_INLINED {
        if (lane.rank == 0) all.outcomes[at(crew)[outcome]] = verdict(crew, lane);
        T& pivot = factors.upper(crew)(lane.rank, lane.rank);
        pivot = scalar_cast<T>(std::sqrt(real_part(pivot)));
      });
      crews.each([&](int crew, const Worker& lane) CRUNCH_INLINED {
        all.store(lane, at(crew), verdict(crew, lane),
                  [&](int i, int j) CRUNCH_INLINED { return factors.upper(crew)(j, i); });
      });
    });
  }
};

}  // namespace

template <class T>
void launch_in_registers(const ExecutionSpace& space, const Machine& machine, const RegisterPlan& plan,
                         const CholeskyWork<T>& all) {
  with_register_limits<T, Assume::positive>(plan, [&]<class Limits>(Limits) {
    launch_teams("crunch::cholesky::in_registers", space,
                 WarpCrews::launch(plan.crews, all.batch.count, plan.matrix_bytes(sizeof(T)), machine),
                 CholeskyInRegisters<T, Limits>{{}, plan, all});
  });
}

template void launch_in_registers(const ExecutionSpace&, const Machine&, const RegisterPlan&,
                                  const CholeskyWork<f32>&);
template void launch_in_registers(const ExecutionSpace&, const Machine&, const RegisterPlan&,
                                  const CholeskyWork<f64>&);
template void launch_in_registers(const ExecutionSpace&, const Machine&, const RegisterPlan&,
                                  const CholeskyWork<c64>&);
template void launch_in_registers(const ExecutionSpace&, const Machine&, const RegisterPlan&,
                                  const CholeskyWork<c128>&);

}  // namespace crunch::detail::cholesky_kernels
