#include "crunch/team/faults.hpp"

#include <csignal>
#include <string>

#include "crunch/core/error.hpp"
#include "crunch/team/threads.hpp"

namespace crunch {

#ifdef KOKKOS_ENABLE_CUDA

namespace {

void (*fault_handler)(const char*) = nullptr;

/// Other errors are forgotten once they are read. A fault is returned by every call from then on.
void handle_if_faulted() {
  if (fault_handler == nullptr) return;
  if (const cudaError_t status = cudaDeviceSynchronize(); status != cudaSuccess) {
    fault_handler((std::string("the GPU failed: ") + cudaGetErrorString(status)).c_str());
  }
}

}  // namespace

void on_device_fault(void (*handler)(const char*)) {
  fault_handler = handler;
  // For a fault that Kokkos is the first to meet, as it allocates or frees. If this returns, the abort goes
  // on.
  std::signal(SIGABRT, [](int /*signal*/) { handle_if_faulted(); });
}

void detail::require_success(cudaError_t status, const char* what) {
  if (status == cudaSuccess) return;
  cudaGetLastError();
  handle_if_faulted();
  throw SystemError(std::string(what) + ": " + cudaGetErrorString(status));
}

void wait_for(const ExecutionSpace& space) {
  detail::require_success(cudaStreamSynchronize(space.cuda_stream()));
}

#else

void on_device_fault(void (* /*handler*/)(const char*)) {}

void wait_for(const ExecutionSpace& space) {
  // The launches of a job are done when they return.
  if (!detail::is_one_of_several()) space.fence();
}

#endif

}  // namespace crunch
