#include "crunch/eigen/lstsq.hpp"

#include "crunch/arrays/elementwise.hpp"
#include "crunch/core/error.hpp"
#include "crunch/eigen/detail/tasks.hpp"
#include "crunch/team/detail/profiling.hpp"

namespace crunch {
namespace {

/// The matrices of `array` that are not repeats of another.
template <class T>
AnyArray distinct_matrices(const Strided<T>& array) {
  Shape shape = array.shape;
  for (std::size_t axis = 0; axis + 2 < shape.size(); ++axis) {
    if (array.strides[axis] == 0) shape[axis] = std::min<Index>(shape[axis], 1);
  }
  using Element = std::remove_const_t<T>;
  return {const_cast<Element*>(array.data), eigen::type_of<Element>, shape, array.strides};
}

/// Room in `buffer` for an array that is broadcast as `array` is.
template <class W, class T>
Strided<W> room_like(const Strided<T>& array, const Buffer<W>& buffer) {
  const Shape distinct = distinct_matrices(array).shape;
  require_reserved(std::cmp_less_equal(element_count(distinct), buffer.size()));
  Strided<W> room{buffer.data(), array.shape, dense_strides(distinct)};
  for (std::size_t axis = 0; axis + 2 < distinct.size(); ++axis) {
    if (array.strides[axis] == 0) room.strides[axis] = 0;
  }
  return room;
}

/// `array` itself if it is in double, and else a copy in `buffer`.
template <class T>
Strided<const Wide<T>> in_double(const ExecutionSpace& space, const Machine& machine,
                                 const Strided<const T>& array, const Buffer<Wide<T>>& buffer) {
  if constexpr (std::is_same_v<T, Wide<T>>) {
    return array;
  } else {
    const Strided<Wide<T>> copy = room_like(array, buffer);
    const AnyArray from = distinct_matrices(array);
    convert_array(space, from, {copy.data, eigen::type_of<Wide<T>>, from.shape, copy.strides}, machine);
    return copy.as_const();
  }
}

}  // namespace

template <class T>
Lstsq<T>::Lstsq(const LstsqOptions& options, const Machine& machine)
    : machine_(machine),
      rows_(options.rows),
      n_(options.n),
      columns_(options.columns),
      rcond_(std::min(options.rcond.value_or(usual_rcond(options.rows, options.n)), 1.0)) {
  const auto plan = plan_lstsq(options.rows, options.n, options.columns, eigen::type_of<Wide<T>>,
                               machine.with_large_scratch());
  if (plan && !options.shares_matrices) {
    by_qr_.emplace(*plan, machine);
  } else {
    by_svd_.emplace(options.rows, options.n, rcond_, machine);
  }
}

template <class T>
Index Lstsq<T>::bytes(Index items, Index matrices) const {
  const Index widened = is_single ? matrices * rows_ * n_ + items * (rows_ + n_) * columns_ : 0;
  return widened * Index{sizeof(Wide<T>)} + (by_svd_ ? by_svd_->bytes(items * columns_, matrices) : 0);
}

template <class T>
void Lstsq<T>::reserve(const ExecutionSpace& space, Index items, Index matrices) {
  if (by_svd_) by_svd_->reserve(space, items * columns_, matrices);
  if constexpr (is_single) {
    wide_a_ = allocate<Wide<T>>(space, "crunch::lstsq::wide_a", matrices * rows_ * n_);
    wide_b_ = allocate<Wide<T>>(space, "crunch::lstsq::wide_b", items * rows_ * columns_);
    wide_x_ = allocate<Wide<T>>(space, "crunch::lstsq::wide_x", items * n_ * columns_);
  }
}

template <class T>
void Lstsq<T>::operator()(const ExecutionSpace& space, const Strided<const T>& a, const Strided<const T>& b,
                          const LstsqResults<T>& results) const {
  check_operands(a, b, results);
  const Strided<const Wide<T>> wide_a = in_double(space, machine_, a, wide_a_);
  if (by_svd_) by_svd_->factor(space, wide_a);
  again(space, a, b, results);
}

template <class T>
void Lstsq<T>::again(const ExecutionSpace& space, const Strided<const T>& a, const Strided<const T>& b,
                     const LstsqResults<T>& results) const {
  const ProfilingRegion region("crunch::Lstsq");
  check_operands(a, b, results);
  if constexpr (is_single) {
    const Strided<Wide<T>> x = room_like(results.x, wide_x_);
    solve(space, room_like(a, wide_a_).as_const(), in_double(space, machine_, b, wide_b_),
          {x, results.ranks, results.outcomes});
    convert_array(space, AnyArray{x.data, eigen::type_of<Wide<T>>, x.shape, x.strides},
                  {results.x.data, eigen::type_of<T>, x.shape, results.x.strides}, machine_);
  } else {
    solve(space, a, b, results);
  }
}

template <class T>
void Lstsq<T>::solve(const ExecutionSpace& space, const Strided<const Wide<T>>& a,
                     const Strided<const Wide<T>>& b, const LstsqResults<Wide<T>>& results) const {
  const auto& [x, ranks, outcomes] = results;
  if (by_svd_) return by_svd_->solve(space, a, b, x, ranks, outcomes);
  by_qr_->run(
      space, eigen::LstsqTask<Wide<T>>{a, b, x, ranks.data, outcomes.data, rcond_}, outcomes.shape,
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
