// A wide A is decomposed as the tall Aᵀ = conj(V) diag(s) Uᵀ. Either way the task's left vectors are stored
// as they are and its right ones conjugated, so `u` and the transpose of `vh` only change places.

#include "crunch/eigen/svd.hpp"

#include "crunch/eigen/detail/fill.hpp"
#include "crunch/eigen/detail/tasks.hpp"
#include "crunch/team/detail/profiling.hpp"

namespace crunch {

template <class T>
typename Svd<T>::Method Svd<T>::method_for(SvdOptions options, const Machine& machine) {
  if (options.rows < options.columns) std::swap(options.rows, options.columns);
  const auto [rows, n, has_vectors, is_for_vendor] = options;
  if (const auto by_gram = eigen::GramSvdPlan::of(rows, n, has_vectors, machine))
    return eigen::SvdByGram<T>(*by_gram, machine);
  const EigenPlan plan = plan_svd(rows, n, has_vectors, eigen::type_of<T>, machine.with_large_scratch());
  const bool is_too_large = plan.method == EigenPlan::Method::lapack;
  // While a matrix fits scratch, the further kernels cost more than the shorter rotations save.
  const bool gains_by_qr = is_too_large || plan.method == EigenPlan::Method::memory;
  if (rows >= 2 * n && n <= RowBlocks::most_own_columns && gains_by_qr)
    return eigen::SvdByQr<T>(options, machine);
  if (!machine.is_cpu && (is_too_large || (is_for_vendor && n > 0)))
    return eigen::ByVendor<T>(has_vectors ? vendor::Routine::svd : vendor::Routine::singular_values, rows, n);
  return eigen::Runner<T>(plan, machine);
}

template <class T>
Svd<T>::Svd(const SvdOptions& options, const Machine& machine)
    : options_(options), method_(method_for(options, machine)) {}

template <class T>
Index Svd<T>::bytes(Index items) const {
  return std::visit([&](const auto& method) { return method.bytes(items); }, method_);
}

template <class T>
void Svd<T>::reserve(const ExecutionSpace& space, Index items) {
  std::visit([&](auto& method) { method.reserve(space, items); }, method_);
}

template <class T>
std::string Svd<T>::describe() const {
  if (const auto* runner = std::get_if<eigen::Runner<T>>(&method_)) return runner->plan().describe();
  if (const auto* by_gram = std::get_if<eigen::SvdByGram<T>>(&method_)) return by_gram->describe();
  const auto* by_qr = std::get_if<eigen::SvdByQr<T>>(&method_);
  return by_qr != nullptr ? by_qr->describe() : vendor::solver_name;
}

template <class T>
void Svd<T>::operator()(const ExecutionSpace& space, const Strided<const T>& a, const SvdFactors<T>& factors,
                        const Strided<Outcome>& outcomes) const {
  const ProfilingRegion region("crunch::Svd");
  check_operands(a, factors, outcomes);
  if (std::holds_alternative<eigen::Runner<T>>(method_) ||
      std::holds_alternative<eigen::SvdByGram<T>>(method_))
    return run_teams(space, a, factors, outcomes);
  const bool is_wide = options_.rows < options_.columns;
  const Strided<const T> tall = is_wide ? a.transposed() : a;
  eigen::Destination<T> to{.values = factors.values, .units = factors.units, .outcomes = outcomes};
  if (options_.has_vectors) to.ruled = factors.u, to.other = factors.vh.transposed();
  if (const auto* by_qr = std::get_if<eigen::SvdByQr<T>>(&method_)) return (*by_qr)(space, tall, to, is_wide);
  std::get<eigen::ByVendor<T>>(method_)(space, tall, to, is_wide);
}

template <class T>
void Svd<T>::run_teams(const ExecutionSpace& space, const Strided<const T>& a, const SvdFactors<T>& factors,
                       const Strided<Outcome>& outcomes) const {
  const bool is_wide = options_.rows < options_.columns;
  const bool has_units = factors.units.data != nullptr;
  if (std::min(options_.rows, options_.columns) == 0) {
    if (has_units) eigen::launch_fill(space, factors.units, Real<T>{1});
    return eigen::launch_fill(space, outcomes, Outcome::done);
  }
  const Shape unused(outcomes.shape.size() + 2, 0);
  Strided<T> left = options_.has_vectors ? factors.u : Strided<T>{nullptr, unused, unused};
  Strided<T> right = options_.has_vectors ? factors.vh.transposed() : left;
  if (is_wide) std::swap(left, right);
  const eigen::SvdTask<T> task{.a = is_wide ? a.transposed() : a,
                               .values = factors.values.data,
                               .value_step = factors.values.strides.back(),
                               .left = left,
                               .right = right,
                               .outcomes = outcomes.data,
                               .units = factors.units.data,
                               .kept = {0, static_cast<int>(factors.values.shape.back())},
                               .ruled = is_wide ? RuledSide::right : RuledSide::left};
  const std::array strides{a.strides,     factors.values.strides, left.strides,
                           right.strides, outcomes.strides,       has_units ? factors.units.strides : unused};
  if (const auto* by_gram = std::get_if<eigen::SvdByGram<T>>(&method_))
    return by_gram->run(space, task, outcomes.shape, strides);
  std::get<eigen::Runner<T>>(method_).run(space, task, outcomes.shape, strides);
}

template <class T>
void Svd<T>::check_operands(const Strided<const T>& a, const SvdFactors<T>& factors,
                            const Strided<Outcome>& outcomes) const {
  const Index rows = options_.rows;
  const Index columns = options_.columns;
  const OperandCheck check("crunch::Svd", factors.values.shape, 1);
  const Index count = check.extent(factors.values.shape, 1, std::min(rows, columns));
  check("a", a, {rows, columns});
  check("values", factors.values, {count});
  if (options_.has_vectors) {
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
