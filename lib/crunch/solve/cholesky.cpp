#include "crunch/solve/cholesky.hpp"

#include "crunch/core/error.hpp"
#include "crunch/solve/cpu/factor.hpp"
#include "crunch/solve/detail/cholesky_in_panels.hpp"
#include "crunch/solve/detail/examine.hpp"
#include "crunch/solve/detail/factor_limits.hpp"
#include "crunch/team/detail/batch.hpp"
#include "crunch/team/detail/profiling.hpp"
#include "crunch/team/work_space.hpp"

namespace crunch {
namespace {

using namespace detail::cholesky_kernels;

template <class T, class Limits>
struct CholeskyKernel : Limits {
  static constexpr int registers = sizeof(T) == 16 ? (!Limits::is_small ? 128 : 64)
                                                   : (Limits::is_small     ? 40
                                                      : Limits::in_scratch ? 64
                                                                           : 80);

  CholeskyWork<T> all;

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    const int n = all.plan.n;
    const CrewLanes crews(lanes, all.plan.crews, all.batch.count);
    const auto matrix_of = [&](int crew) CRUNCH_INLINED {
      if constexpr (Limits::in_scratch) {
        return Packed<T>{scratch[Slot<T>{}] + crew * all.plan.crews.pitch};
      } else {
        return ByColumns<T>{all.work + all.batch(crews.item(crew))[number] * n * n, n};
      }
    };
    std::uint32_t* const verdicts = scratch[verdict_slot()];

    crews.phase([&](int crew, const Worker& lane) CRUNCH_INLINED {
      load_matrix<true>(lane, all.a_walk, {n, n}, all.a + all.batch(crews.item(crew))[matrix],
                        matrix_of(crew));
      if (lane.rank == 0) verdicts[crew] = 0;
      await_copies();
    });
    team_add_ridge(crews, n, all.ridge, matrix_of);
    Limits::cholesky(crews, all.plan, matrix_of);
    crews.phase([&](int crew, const Worker& lane) CRUNCH_INLINED {
      const auto a = all.a_walk.view(all.a + all.batch(crews.item(crew))[matrix]);
      const auto own = matrix_of(crew);
      for_each_index(lane, n, [&](int i) CRUNCH_INLINED {
        worsen(verdicts + crew, judge_pivot<Assume::positive>(n, own(i, i), real_part(a.get({i, i}))));
        own(i, i) = scalar_cast<T>(std::sqrt(real_part(own(i, i))));
      });
    });
    crews.each([&](int crew, const Worker& lane) CRUNCH_INLINED {
      const Offsets<operand_count> at = all.batch(crews.item(crew));
      const auto verdict = static_cast<Outcome>(verdicts[crew]);
      if (lane.rank == 0) all.outcomes[at[outcome]] = verdict;
      all.store(lane, at, verdict, matrix_of(crew));
    });
  }

  [[nodiscard]] CRUNCH_INLINE Slot<std::uint32_t> verdict_slot() const {
    return {all.plan.matrix_bytes(sizeof(T))};
  }
};

}  // namespace

template <class T>
Cholesky<T>::Cholesky(const CholeskyOptions& options, const Machine& machine)
    : ridge_(options.ridge),
      machine_(machine),
      plan_(plan_factor(options.n, Assume::positive, 0, sizeof(T), machine.with_large_scratch())),
      in_registers_(plan_registers(options.n, Assume::positive, 0, sizeof(T), machine)),
      on_tensor_cores_(plan_tensor_cores(options.n, sizeof(T), machine)) {}

template <class T>
Index Cholesky<T>::bytes(Index items) const {
  // Doubtful matrices are examined in the same space, and need less.
  if (on_tensor_cores_) return items * on_tensor_cores_->work_elements() * Index{sizeof(T)};
  return plan_.in_scratch ? 0 : items * plan_.n * std::max(plan_.n, growth_vectors) * Index{sizeof(T)};
}

template <class T>
void Cholesky<T>::reserve(const ExecutionSpace& space, Index items) {
  work_ = allocate_work<T>(space, "crunch::cholesky::work", bytes(items) / Index{sizeof(T)});
}

template <class T>
void Cholesky<T>::operator()(const ExecutionSpace& space, const Strided<const T>& a, const Strided<T>& l,
                             const Strided<Outcome>& outcomes) const {
  const ProfilingRegion region("crunch::Cholesky");
  const OperandCheck check("crunch::Cholesky", l.shape, 2);
  check("a", a, {plan_.n, plan_.n});
  check("l", l, {plan_.n, plan_.n});
  check("outcomes", outcomes, {});
  const Shape shape = batch_shape(l.shape, 2);
  require_reserved(std::cmp_less_equal(bytes(element_count(shape)), work_.size() * sizeof(T)));
  if constexpr (!on_gpu) {
    if (plan_.in_cpu_packs) return detail::cpu_cholesky(space, ridge_, a, l, outcomes);
  }
  const Point<2> size{plan_.n, plan_.n};
  const int lanes = on_tensor_cores_ ? on_tensor_cores_->lanes
                                     : (in_registers_ ? in_registers_->crews : plan_.crews).size.value();
  const BatchAxes<operand_count> axes(shape, {a.strides, l.strides, outcomes.strides, dense_strides(shape)});
  for (const Batch<operand_count>& batch : axes.batches()) {
    const CholeskyWork<T> all{plan_,
                              ridge_,
                              a.data,
                              l.data,
                              outcomes.data,
                              work_.data(),
                              {a.strides, size, lanes},
                              {l.strides, size, lanes},
                              batch};
    const auto launch = [&](const char* label, const auto& kernel) {
      // After the matrices comes a verdict for each.
      const int bytes = plan_.matrix_bytes(sizeof(T)) + plan_.crews.count * int{sizeof(std::uint32_t)};
      launch_teams(label, space, plan_.crews.launch(batch.count, bytes, machine_), kernel);
    };
    if (in_registers_) {
      detail::linked(launch_in_registers<T>)(space, machine_, *in_registers_, all);
    } else if (on_tensor_cores_) {
      detail::linked(launch_on_tensor_cores<T>)(space, machine_, *on_tensor_cores_, all);
    } else if (plan_.in_scratch) {
      detail::with_scratch_limits<T>(plan_, [&]<class Limits>(Limits) {
        launch("crunch::cholesky", CholeskyKernel<T, Limits>{{}, all});
      });
    } else if (plan_.in_panels) {
      launch("crunch::cholesky::in_panels", CholeskyInPanels<T>{{}, all});
    } else {
      launch("crunch::cholesky::in_memory",
             CholeskyKernel<T, detail::FactorLimits<T, detail::FactorPath::memory>>{{}, all});
    }
  }
  const std::array<Index, 2> strides{l.strides.end()[-2], l.strides.back()};
  detail::examine<T>(space, machine_,
                     {.evidence = detail::Evidence::cholesky_factor,
                      .assume = Assume::positive,
                      .n = plan_.n,
                      .subjects = l.data,
                      .subject_strides = strides,
                      .outcomes = outcomes.data,
                      .results = l.data,
                      .result_strides = strides,
                      .columns = plan_.n,
                      .work = plan_.in_scratch ? nullptr : work_.data()},
                     {shape, {l.strides, l.strides, outcomes.strides, dense_strides(shape)}});
}

template class Cholesky<f32>;
template class Cholesky<f64>;
template class Cholesky<c64>;
template class Cholesky<c128>;

}  // namespace crunch
