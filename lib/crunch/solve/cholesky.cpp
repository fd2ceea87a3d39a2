#include "crunch/solve/cholesky.hpp"

#include "crunch/core/error.hpp"
#include "crunch/solve/detail/factor_limits.hpp"
#include "crunch/solve/detail/on_packs.hpp"
#include "crunch/team/batch.hpp"
#include "crunch/team/profiling.hpp"

namespace crunch {
namespace {

enum Operand { matrix, factor, outcome, number, operand_count };

template <class T, class Limits>
struct CholeskyKernel : Limits {
  static constexpr int registers = sizeof(T) == 16 ? (Limits::large_scratch ? 128 : 64)
                                                   : (Limits::is_small     ? 40
                                                      : Limits::in_scratch ? 64
                                                                           : 80);

  FactorPlan plan;
  double ridge;
  const T* a;
  T* l;
  Outcome* outcomes;
  T* work;
  MatrixWalk a_walk;
  MatrixWalk l_walk;
  Batch<operand_count> batch;

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    const int n = plan.n;
    const CrewLanes crews(lanes, plan.crews, batch.count);
    const auto matrix_of = [&](int crew) CRUNCH_INLINED {
      if constexpr (Limits::in_scratch) {
        return Packed<T>{scratch[Slot<T>{}] + crew * plan.crews.pitch};
      } else {
        return ByColumns<T>{work + batch(crews.item(crew))[number] * n * n, n};
      }
    };
    Outcome* const verdicts = scratch[verdict_slot()];

    crews.phase([&](int crew, const Worker& lane) CRUNCH_INLINED {
      load_matrix<true>(lane, a_walk, {n, n}, a + batch(crews.item(crew))[matrix], matrix_of(crew));
      await_copies();
    });
    team_add_ridge(crews, n, ridge, matrix_of);
    Limits::cholesky(crews, plan, matrix_of, scratch);
    crews.phase([&](int crew, const Worker& lane) CRUNCH_INLINED {
      if (lane.rank == 0)
        verdicts[crew] = outcomes[batch(crews.item(crew))[outcome]] = judge_cholesky(n, matrix_of(crew));
    });
    crews.phase([&](int crew, const Worker& lane) CRUNCH_INLINED {
      const auto own = matrix_of(crew);
      for_each_index(lane, n, [&](int i) CRUNCH_INLINED {
        own(i, i) = scalar_cast<T>(std::sqrt(real_part(own(i, i))));
      });
    });
    crews.each([&](int crew, const Worker& lane) CRUNCH_INLINED {
      const auto own = matrix_of(crew);
      const bool failed = verdicts[crew] == Outcome::failed;
      const T elsewhere = failed ? not_a_number<T>() : T{};
      l_walk.store(lane, {n, n}, l + batch(crews.item(crew))[factor],
                   [&](int i, int j) CRUNCH_INLINED { return failed || j > i ? elsewhere : own(i, j); });
    });
  }

  [[nodiscard]] CRUNCH_INLINE Slot<Outcome> verdict_slot() const { return {plan.matrix_bytes(sizeof(T))}; }
};

}  // namespace

template <class T>
Cholesky<T>::Cholesky(const CholeskyOptions& options, const Machine& machine)
    : ridge_(options.ridge),
      machine_(machine),
      plan_(plan_factor(options.n, Assume::positive, 0, sizeof(T), machine.with_large_scratch())) {}

template <class T>
Index Cholesky<T>::bytes(Index items) const {
  return plan_.in_scratch ? 0 : items * plan_.n * plan_.n * Index{sizeof(T)};
}

template <class T>
void Cholesky<T>::reserve(const ExecutionSpace& space, Index items) {
  work_ = allocate<T>(space, "crunch::cholesky::work", bytes(items) / Index{sizeof(T)});
}

template <class T>
void Cholesky<T>::operator()(const ExecutionSpace& space, const Strided<const T>& a, const Strided<T>& l,
                             const Strided<Outcome>& outcomes) const {
  const ProfilingRegion region("crunch::Cholesky");
  const Shape shape = batch_shape(l.shape, 2);
  require_reserved(std::cmp_less_equal(bytes(element_count(shape)), work_.size() * sizeof(T)));
  if constexpr (!on_gpu) {
    if (plan_.on_packs) return detail::cholesky_on_packs(space, ridge_, a, l, outcomes);
  }
  const Point<2> size{plan_.n, plan_.n};
  const int lanes = plan_.crews.size.value();
  const BatchAxes<operand_count> axes(shape, {a.strides, l.strides, outcomes.strides, dense_strides(shape)});
  const auto run = [&]<class Limits>(Limits) {
    for (const Batch<operand_count>& batch : axes.batches()) {
      const CholeskyKernel<T, Limits> kernel{{},
                                             plan_,
                                             ridge_,
                                             a.data,
                                             l.data,
                                             outcomes.data,
                                             work_.data(),
                                             {a.strides, size, lanes},
                                             {l.strides, size, lanes},
                                             batch};
      launch_teams(
          Limits::in_scratch ? "crunch::cholesky" : "crunch::cholesky::in_memory", space,
          plan_.crews.launch(batch.count, kernel.verdict_slot().offset + plan_.crews.count, machine_),
          kernel);
    }
  };
  if (plan_.in_scratch) return detail::with_scratch_limits<T>(plan_, run);
  run(detail::FactorLimits<T, detail::FactorPath::memory>{});
}

template class Cholesky<f32>;
template class Cholesky<f64>;
template class Cholesky<c64>;
template class Cholesky<c128>;

}  // namespace crunch
