#include "crunch/team/threads.hpp"

#include <algorithm>
#include <atomic>
#include <string>
#include <utility>

#include "crunch/core/host_threads.hpp"
#include "crunch/team/space.hpp"

#ifdef KOKKOS_ENABLE_OPENMP
#include <omp.h>
#endif

namespace crunch {
namespace {

HostThreads* chosen_pool = nullptr;
thread_local bool one_of_several = false;

HostThreads& pool() {
  static HostThreads all_cores(available_cores());
  return chosen_pool != nullptr ? *chosen_pool : all_cores;
}

}  // namespace

UseThreads::UseThreads(HostThreads& pool) : before_(std::exchange(chosen_pool, &pool)) {}

UseThreads::~UseThreads() { chosen_pool = before_; }

void initialize_kokkos(int threads) {
#ifdef KOKKOS_ENABLE_OPENMP
  threads = std::min(threads, omp_get_max_threads());
#endif
  const std::string option = KOKKOS_VERSION < 30700 ? "--kokkos-threads=" : "--kokkos-num-threads=";
  // OpenMP would print advice on binding threads in every run.
  std::string words[] = {"crunch", option + std::to_string(threads), "--kokkos-disable-warnings"};
  char* arguments[] = {words[0].data(), words[1].data(), words[2].data(), nullptr};
  // A GPU's warnings stay, such as the one for a build that was made for another card.
  int count = on_gpu ? 2 : 3;
  Kokkos::initialize(count, arguments);
}

int host_threads() {
  if (is_serial || on_gpu) return pool().threads();
  return std::min(pool().threads(), Kokkos::DefaultHostExecutionSpace().concurrency());
}

void for_each_on_host(Index count, int most_threads, const std::function<void(Index, int)>& body) {
  const Index threads = one_of_several ? 1 : std::min<Index>(count, std::min(most_threads, pool().threads()));
  if (threads <= 1) {
    for (Index job = 0; job < count; ++job) body(job, 0);
    return;
  }
  std::atomic<Index> next = 0;
  pool().for_each(threads, [&](Index thread) {
    one_of_several = true;
    try {
      for (Index job = next++; job < count; job = next++) body(job, static_cast<int>(thread));
    } catch (...) {
      next = count;
      one_of_several = false;
      throw;
    }
    one_of_several = false;
  });
}

bool detail::is_one_of_several() { return one_of_several; }

}  // namespace crunch
