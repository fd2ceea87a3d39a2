#include "crunch/square/eig.hpp"

#include "crunch/solve/detail/arithmetic.hpp"
#include "crunch/team/buffer.hpp"
#include "crunch/team/detail/profiling.hpp"
#include "crunch/team/threads.hpp"
#include "crunch/vendor/lapack/general_drivers.hpp"

namespace crunch {

template <class T>
Index Eig<T>::bytes(Index items) const {
  return std::min<Index>(items, host_threads()) * lapack::GeneralDriver<T>::bytes(n_) +
         items * n_ * (n_ * Index{sizeof(T)} + (n_ + 1) * Index{sizeof(Result)});
}

template <class T>
void Eig<T>::operator()(const ExecutionSpace& space, Index items, const T* a, Result* values, Result* vectors,
                        Outcome* outcomes) const {
  const ProfilingRegion region("crunch::Eig");
  const Index elements = Index{n_} * n_;
  const std::vector<T> matrices = download(space, a, items * elements);
  std::vector<Result> found_values(items * n_, not_a_number<Result>());
  std::vector<Result> found_vectors(vectors != nullptr ? items * elements : 0, not_a_number<Result>());
  std::vector<Outcome> found(items);
  lapack::use_one_thread();
  const Index jobs = std::min<Index>(items, host_threads());
  for_each_on_host(jobs, host_threads(), [&](Index job, int /*thread*/) {
    lapack::GeneralDriver<T> driver(n_);
    for (Index item = items * job / jobs; item < items * (job + 1) / jobs; ++item) {
      const bool is_done = driver(matrices.data() + item * elements, found_values.data() + item * n_,
                                  vectors != nullptr ? found_vectors.data() + item * elements : nullptr);
      found[item] = is_done ? Outcome::done : Outcome::failed;
    }
  });
  const auto upload_to = [&](auto* to, const auto& from) {
    if (!from.empty()) upload_bytes(space, to, from.data(), std::ssize(from) * Index{sizeof(*to)});
  };
  upload_to(values, found_values);
  upload_to(vectors, found_vectors);
  upload_to(outcomes, found);
}

template class Eig<f32>;
template class Eig<f64>;
template class Eig<c64>;
template class Eig<c128>;

}  // namespace crunch
