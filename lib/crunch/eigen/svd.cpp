// A wide A is decomposed as the tall Aᵀ = conj(V) diag(s) Uᵀ. Either way the task's left vectors are stored
// as they are and its right ones conjugated, so `u` and the transpose of `vh` only change places.

#include "crunch/eigen/svd.hpp"

#include "crunch/eigen/detail/fill.hpp"
#include "crunch/eigen/detail/host_copies.hpp"
#include "crunch/eigen/detail/tasks.hpp"
#include "crunch/team/detail/profiling.hpp"

namespace crunch {

template <class T>
Svd<T>::Svd(const SvdOptions& options, const Machine& machine)
    : is_wide_(options.rows < options.columns),
      runner_(plan_svd(std::max(options.rows, options.columns), std::min(options.rows, options.columns),
                       options.has_vectors, eigen::type_of<T>, machine.with_large_scratch()),
              machine) {}

template <class T>
void Svd<T>::operator()(const ExecutionSpace& space, const Strided<const T>& a, const SvdFactors<T>& factors,
                        const Strided<Outcome>& outcomes) const {
  const ProfilingRegion region("crunch::Svd");
  const EigenPlan& plan = runner_.plan();
  check_operands(a, factors, outcomes);
  const bool has_units = factors.units.data != nullptr;
  if (plan.n == 0) {
    if (has_units) eigen::launch_fill(space, factors.units, Real<T>{1});
    return eigen::launch_fill(space, outcomes, Outcome::done);
  }
  const Shape unused(outcomes.shape.size() + 2, 0);
  Strided<T> left = plan.has_vectors ? factors.u : Strided<T>{nullptr, unused, unused};
  Strided<T> right = plan.has_vectors ? factors.vh.transposed() : left;
  if (is_wide_) std::swap(left, right);
  eigen::HostCopies copies(space, plan);
  const eigen::SvdTask<T> task{.a = copies.of(is_wide_ ? a.transposed() : a),
                               .values = copies.of(factors.values).data,
                               .value_step = factors.values.strides.back(),
                               .left = copies.of(left),
                               .right = copies.of(right),
                               .outcomes = copies.of(outcomes).data,
                               .units = copies.of(factors.units).data,
                               .kept = {0, static_cast<int>(factors.values.shape.back())},
                               .ruled = is_wide_ ? RuledSide::right : RuledSide::left};
  runner_.run(space, task, outcomes.shape,
              {a.strides, factors.values.strides, left.strides, right.strides, outcomes.strides,
               has_units ? factors.units.strides : unused});
  copies.write_back();
}

template <class T>
void Svd<T>::check_operands(const Strided<const T>& a, const SvdFactors<T>& factors,
                            const Strided<Outcome>& outcomes) const {
  const EigenPlan& plan = runner_.plan();
  const Index rows = is_wide_ ? plan.n : plan.rows;
  const Index columns = is_wide_ ? plan.rows : plan.n;
  const OperandCheck check("crunch::Svd", factors.values.shape, 1);
  const Index count = check.extent(factors.values.shape, 1, plan.n);
  check("a", a, {rows, columns});
  check("values", factors.values, {count});
  if (plan.has_vectors) {
    check("u", factors.u, {rows, count});
    check("vh", factors.vh, {count, columns});
  }
  check.optional("units", factors.units, {});
  check("outcomes", outcomes, {});
}

template class Svd<f32>;
template class Svd<f64>;
template class Svd<c64>;
template class Svd<c128>;

}  // namespace crunch
