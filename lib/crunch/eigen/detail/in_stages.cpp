#include "crunch/eigen/detail/in_stages.hpp"

#include "crunch/eigen/svd.hpp"

namespace crunch::eigen {

using vendor::Routine;

template <class T>
ByVendor<T>::ByVendor(Routine routine, Index rows, Index n)
    : routine_(routine),
      work_bytes_(vendor::Dense<T>::work_bytes(routine, rows, n)),
      staging_(rows, n, routine == Routine::svd ? 2 : 1, routine == Routine::svd ? 1 : 0),
      slots_(round_up(work_bytes_ + 1, 256)) {}

template <class T>
void ByVendor<T>::reserve(const ExecutionSpace& space, Index items) {
  staging_.reserve(space, items);
  slots_.reserve(space, items);
}

template <class T>
void ByVendor<T>::operator()(const ExecutionSpace& space, const Strided<const T>& a, const Destination<T>& to,
                             bool rules_v) const {
  const bool is_hermitian = routine_ == Routine::eigh || routine_ == Routine::eigenvalues;
  const auto arrays = staging_.load(space, a, is_hermitian);
  const bool has_v = routine_ == Routine::svd;
  slots_.for_each(element_count(to.outcomes.shape), [&](int item, vendor::Carver slot) {
    const auto own = [&](const Strided<T>& array) { return Staging<T>::matrix_of(array, item); };
    const vendor::Work work{slot.take<std::byte>(work_bytes_), work_bytes_, arrays.statuses + item};
    Real<T>* const values = arrays.values.data + item * a.shape.back();
    if (is_hermitian) {
      vendor::Dense<T>::eigh(space, own(arrays.talls[0]), values, routine_ == Routine::eigh, work);
    } else {
      vendor::Dense<T>::svd(space, own(arrays.talls[0]), values,
                            has_v ? own(arrays.talls[1]) : vendor::Matrix<T>{},
                            has_v ? own(arrays.squares[0]) : vendor::Matrix<T>{}, work);
    }
  });
  const Strided<T>& u = arrays.talls.back();
  const Strided<T> v = has_v ? arrays.squares[0].transposed() : Strided<T>{};
  staging_.store(space, arrays, rules_v ? v : u, rules_v ? u : v, to);
}

template <class T>
SvdByQr<T>::SvdByQr(const SvdOptions& tall, const Machine& machine)
    : staging_(tall.rows, tall.columns, 1, tall.has_vectors ? 3 : 1),
      tree_(tall.rows, tall.columns, machine),
      of_triangle_(std::make_shared<Svd<T>>(
          SvdOptions{tall.columns, tall.columns, tall.has_vectors, tall.is_for_vendor}, machine)) {}

template <class T>
Index SvdByQr<T>::bytes(Index items) const {
  return staging_.bytes(items) + tree_.bytes(items) + of_triangle_->bytes(items);
}

template <class T>
void SvdByQr<T>::reserve(const ExecutionSpace& space, Index items) {
  staging_.reserve(space, items);
  tree_.reserve(space, items);
  of_triangle_->reserve(space, items);
}

template <class T>
void SvdByQr<T>::operator()(const ExecutionSpace& space, const Strided<const T>& a, const Destination<T>& to,
                            bool rules_v) const {
  const auto arrays = staging_.load(space, a, false);
  const Strided<T>& tall = arrays.talls[0];
  const Strided<T>& r = arrays.squares[0];
  tree_.factor(space, tall.as_const(), r);
  if (to.ruled.data == nullptr) {
    (*of_triangle_)(space, r.as_const(), SvdFactors<T>{arrays.values}, arrays.outcomes);
    return staging_.store(space, arrays, {}, {}, to);
  }
  const SvdFactors<T> small{arrays.values, arrays.squares[1], arrays.squares[2]};
  (*of_triangle_)(space, r.as_const(), small, arrays.outcomes);
  tree_.expand(space, small.u.as_const(), tall);
  const Strided<T> v = small.vh.transposed();
  staging_.store(space, arrays, rules_v ? v : tall, rules_v ? tall : v, to);
}

template <class T>
std::string SvdByQr<T>::describe() const {
  return tree_.describe() + ", and then " + of_triangle_->describe();
}

template class ByVendor<f32>;
template class ByVendor<f64>;
template class ByVendor<c64>;
template class ByVendor<c128>;
template class SvdByQr<f32>;
template class SvdByQr<f64>;
template class SvdByQr<c64>;
template class SvdByQr<c128>;

}  // namespace crunch::eigen
