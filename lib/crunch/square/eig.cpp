#include "crunch/square/eig.hpp"

#include "crunch/square/detail/on_host.hpp"
#include "crunch/team/detail/profiling.hpp"

namespace crunch {

template <class T>
Index Eig<T>::bytes(Index items) const {
  return square::bytes_with_driver<T, lapack::GeneralDriver<T>>(items, n_) +
         items * n_ * (n_ + 1) * Index{sizeof(Result)};
}

template <class T>
void Eig<T>::operator()(const ExecutionSpace& space, Index items, const T* a, Result* values, Result* vectors,
                        Outcome* outcomes) const {
  using namespace square;
  using Driver = lapack::GeneralDriver<T>;
  const ProfilingRegion region("crunch::Eig");
  if (items == 0) return;
  const Index vector_elements = vectors != nullptr ? Index{n_} * n_ : 0;
  std::vector<Result> found_values(items * n_, not_a_number<Result>());
  std::vector<Result> found_vectors(items * vector_elements, not_a_number<Result>());
  std::vector<Outcome> found(items);
  for_each_with_driver<Driver>(
      space, DenseMatrices<const T>{a, items, n_}, [&](Driver& driver, Index item, const T* matrix) {
        Result* const own_vectors =
            vectors != nullptr ? found_vectors.data() + item * vector_elements : nullptr;
        const bool is_done = driver(matrix, found_values.data() + item * n_, own_vectors);
        found[item] = is_done ? Outcome::done : Outcome::failed;
      });
  upload_to(space, values, found_values);
  if (vectors != nullptr) upload_to(space, vectors, found_vectors);
  upload_to(space, outcomes, found);
}

template class Eig<f32>;
template class Eig<f64>;
template class Eig<c64>;
template class Eig<c128>;

}  // namespace crunch
