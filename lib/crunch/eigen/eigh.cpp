#include "crunch/eigen/eigh.hpp"

#include "crunch/eigen/detail/fill.hpp"
#include "crunch/eigen/detail/tasks.hpp"
#include "crunch/team/detail/profiling.hpp"
#include "crunch/team/work_space.hpp"

namespace crunch {

template <class T>
Eigh<T>::Eigh(const EighOptions& options, const Machine& machine)
    : runner_(plan_eigh(options.n, options.has_vectors, eigen::type_of<T>, machine.with_large_scratch()),
              machine) {
  const bool is_too_large = runner_.plan().method == EigenPlan::Method::lapack;
  if (!machine.is_cpu && (is_too_large || (options.is_for_vendor && options.n > 0)))
    by_vendor_.emplace(options.has_vectors ? vendor::Routine::eigh : vendor::Routine::eigenvalues, options.n,
                       options.n);
  if (!by_vendor_) in_halves_ = eigen::plan_halves(options.n, sizeof(T), machine);
}

template <class T>
Index Eigh<T>::bytes(Index items) const {
  if (in_halves_) return items * in_halves_->item_bytes(sizeof(Real<T>), sizeof(T));
  return by_vendor_ ? by_vendor_->bytes(items) : runner_.bytes(items);
}

template <class T>
void Eigh<T>::reserve(const ExecutionSpace& space, Index items) {
  if (by_vendor_) return by_vendor_->reserve(space, items);
  if (!in_halves_) return runner_.reserve(space, items);
  halves_work_ = borrow<std::byte>(space, "crunch::eigh::work", bytes(items));
}

template <class T>
std::string Eigh<T>::describe() const {
  if (in_halves_) return in_halves_->describe();
  return by_vendor_ ? vendor::solver_name : runner_.plan().describe();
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
  if (in_halves_) {
    require_reserved(std::cmp_less_equal(bytes(element_count(outcomes.shape)), halves_work_.size()));
    return detail::linked(eigen::launch_in_halves<T>)(space, *in_halves_, halves_work_.data(), a, values,
                                                      plan.has_vectors ? vectors : Strided<T>{}, outcomes);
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
