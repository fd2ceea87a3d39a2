#pragma once

#include <utility>

#include "base/sys/stop.hpp"
#include "crunch/core/host_threads.hpp"

namespace crunch::sys {

using crunch::available_cores;

/// All the host threads of a run.
class ThreadPool : public HostThreads {
 public:
  using HostThreads::HostThreads;

  /// A stop signal ends this loop too. Kernels take the plain one, since a launch is never cut short.
  void for_each(Index count, std::function<void(Index)> body) {
    HostThreads::for_each(count, [body = std::move(body)](Index i) {
      throw_if_stopped();
      body(i);
    });
  }
};

}  // namespace crunch::sys
