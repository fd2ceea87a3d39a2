#pragma once

// A kernel that faults spoils its process's CUDA context for good. Kokkos then aborts in whatever it is asked
// next, be that a fence, a copy or the destructor of a View. So our waits and copies ask CUDA directly.

#include "crunch/team/space.hpp"

namespace crunch {

/// `space.fence()`, but it throws SystemError if a kernel has faulted.
void wait_for(const ExecutionSpace& space);

/// Has `handler(message)` called ahead of that SystemError, and in place of Kokkos's abort. A program that
/// holds Views can't unwind its stack after a fault, so the handler should end the process.
void on_device_fault(void (*handler)(const char* message));

#ifdef KOKKOS_ENABLE_CUDA
namespace detail {

void require_success(cudaError_t status, const char* what = "the GPU failed");

}  // namespace detail
#endif

}  // namespace crunch
