#pragma once

#include "crunch/square/detail/launches.hpp"
#include "crunch/team/buffer.hpp"
#include "crunch/team/threads.hpp"
#include "crunch/vendor/lapack/general_drivers.hpp"

namespace crunch::square {

/// The host's memory that `for_each_with_driver` takes for `items` matrices.
template <class T, class Driver>
[[nodiscard]] Index bytes_with_driver(Index items, Index n) {
  return std::min<Index>(items, host_threads()) * Driver::bytes(n) +
         (on_gpu ? items * n * n * Index{sizeof(T)} : 0);
}

/// Calls `body(driver, item, matrix)` for each matrix, which it sees in the host's memory. Each thread has a
/// `Driver` of its own.
template <class Driver, class T, class Body>
void for_each_with_driver(const ExecutionSpace& space, DenseMatrices<const T> a, const Body& body) {
  std::vector<T> copy;
  if constexpr (on_gpu) {
    copy = download(space, a.data, a.count * a.n * a.n);
    a.data = copy.data();
  }
  lapack::use_one_thread();
  const Index jobs = std::min<Index>(a.count, host_threads());
  for_each_on_host(jobs, host_threads(), [&](Index job, int /*thread*/) {
    Driver driver(a.n);
    for (Index item = a.count * job / jobs; item < a.count * (job + 1) / jobs; ++item)
      body(driver, item, a[item]);
  });
}

template <class T>
void upload_to(const ExecutionSpace& space, T* to, const std::vector<T>& values) {
  upload_bytes(space, to, values.data(), std::ssize(values) * Index{sizeof(T)});
}

}  // namespace crunch::square
