#include "crunch/eigen/lstsq.hpp"

#include "crunch/eigen/detail/tasks.hpp"
#include "crunch/team/profiling.hpp"

namespace crunch {

template <class T>
Lstsq<T>::Lstsq(const LstsqOptions& options, const Machine& machine)
    : rows_(options.rows),
      n_(options.n),
      columns_(options.columns),
      rcond_(
          std::min(options.rcond.value_or(usual_rcond(options.rows, options.n, sizeof(Real<T>) == 8)), 1.0)) {
  const auto plan =
      plan_lstsq(options.rows, options.n, options.columns, eigen::type_of<T>, machine.with_large_scratch());
  if (plan && !options.shares_matrices) {
    by_qr_.emplace(*plan, machine);
  } else {
    by_svd_.emplace(options.rows, options.n, rcond_, machine);
  }
}

template <class T>
void Lstsq<T>::reserve(const ExecutionSpace& space, Index items, Index matrices) {
  if (by_svd_) by_svd_->reserve(space, items * columns_, matrices);
}

template <class T>
void Lstsq<T>::operator()(const ExecutionSpace& space, const Strided<const T>& a, const Strided<const T>& b,
                          const LstsqResults<T>& results) const {
  check_operands(a, b, results);
  if (by_svd_) by_svd_->factor(space, a);
  again(space, a, b, results);
}

template <class T>
void Lstsq<T>::again(const ExecutionSpace& space, const Strided<const T>& a, const Strided<const T>& b,
                     const LstsqResults<T>& results) const {
  const ProfilingRegion region("crunch::Lstsq");
  check_operands(a, b, results);
  const auto& [x, ranks, outcomes] = results;
  if (by_svd_) return by_svd_->solve(space, a, b, x, ranks, outcomes);
  by_qr_->run(
      space, eigen::LstsqTask<T>{a, b, x, ranks.data, outcomes.data, static_cast<Real<T>>(rcond_)},
      outcomes.shape,
      {a.strides, b.strides, x.strides, ranks.strides, outcomes.strides, Shape(outcomes.shape.size(), 0)});
}

template <class T>
void Lstsq<T>::check_operands(const Strided<const T>& a, const Strided<const T>& b,
                              const LstsqResults<T>& results) const {
  const OperandCheck check("crunch::Lstsq", results.x.shape, 2);
  const Index columns = check.extent(b.shape, 1, columns_);
  check("a", a, {rows_, n_});
  check("b", b, {rows_, by_qr_ ? columns_ : columns});
  check("x", results.x, {n_, columns});
  check("ranks", results.ranks, {});
  check("outcomes", results.outcomes, {});
}

template class Lstsq<f32>;
template class Lstsq<f64>;
template class Lstsq<c64>;
template class Lstsq<c128>;

}  // namespace crunch
