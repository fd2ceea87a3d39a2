#include "crunch/eigen/eigh.hpp"

#include "crunch/eigen/detail/fill.hpp"
#include "crunch/eigen/detail/tasks.hpp"
#include "crunch/team/detail/profiling.hpp"

namespace crunch {

template <class T>
Eigh<T>::Eigh(const EighOptions& options, const Machine& machine)
    : runner_(plan_eigh(options.n, options.has_vectors, eigen::type_of<T>, machine.with_large_scratch()),
              machine) {
  const bool is_too_large = runner_.plan().method == EigenPlan::Method::lapack;
  if (!machine.is_cpu && (is_too_large || (options.is_for_vendor && options.n > 0)))
    by_vendor_.emplace(options.has_vectors ? vendor::Routine::eigh : vendor::Routine::eigenvalues, options.n,
                       options.n);
}

template <class T>
void Eigh<T>::operator()(const ExecutionSpace& space, const Strided<const T>& a,
                         const Strided<Real<T>>& values, const Strided<T>& vectors,
                         const Strided<Outcome>& outcomes) const {
  const ProfilingRegion region("crunch::Eigh");
  const EigenPlan& plan = runner_.plan();
  const OperandCheck check("crunch::Eigh", values.shape, 1);
  const auto count = static_cast<int>(check.extent(values.shape, 1, plan.n));
  check("a", a, {plan.n, plan.n});
  check("values", values, {count});
  if (plan.has_vectors) check("vectors", vectors, {plan.n, count});
  check("outcomes", outcomes, {});
  if (plan.n == 0) return eigen::launch_fill(space, outcomes, Outcome::done);
  if (by_vendor_) {
    return (*by_vendor_)(space, a,
                         {.values = values,
                          .first = plan.n - count,
                          .ruled = plan.has_vectors ? vectors : Strided<T>{},
                          .outcomes = outcomes});
  }
  const Shape unused(outcomes.shape.size(), 0);
  eigen::EighTask<T> task{.a = a,
                          .values = values.data,
                          .value_step = values.strides.back(),
                          .outcomes = outcomes.data,
                          .kept = {plan.n - count, count}};
  if (plan.has_vectors) task.vectors = vectors;
  runner_.run(space, task, outcomes.shape,
              {a.strides, values.strides, plan.has_vectors ? vectors.strides : unused, outcomes.strides,
               unused, unused});
}

template class Eigh<f32>;
template class Eigh<f64>;
template class Eigh<c64>;
template class Eigh<c128>;

}  // namespace crunch
