#pragma once

// The host's threads. Where Kokkos is Serial they run the teams of every launch; other host back ends run
// those on Kokkos's own threads.

#include <functional>

#include "crunch/core/scalar.hpp"

namespace crunch {

class HostThreads;

/// While it lives, kernels take their threads from `pool`. Without one they get a thread for each core of the
/// affinity mask. No kernel may be running when it begins or ends.
class UseThreads {
 public:
  explicit UseThreads(HostThreads& pool);
  UseThreads(const UseThreads&) = delete;
  UseThreads& operator=(const UseThreads&) = delete;
  ~UseThreads();

 private:
  HostThreads* before_;
};

/// `Kokkos::initialize`, for a host back end of at most so many threads.
void initialize_kokkos(int threads);

/// The threads that a launch on the host may use.
[[nodiscard]] int host_threads();

/// Calls `body(job, thread)` for each job below `count`, and waits. Jobs that run at the same time differ in
/// `thread`, which is below `most_threads`, and so can index work space. The first exception is rethrown.
///
/// A job may launch kernels. Unless there is only one job or one thread, they run on the job's thread alone.
void for_each_on_host(Index count, int most_threads, const std::function<void(Index job, int thread)>& body);

namespace detail {

/// Whether this thread is one of several that run jobs or teams.
[[nodiscard]] bool is_one_of_several();

}  // namespace detail
}  // namespace crunch
