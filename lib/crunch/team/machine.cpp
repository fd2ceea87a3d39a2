#include "crunch/team/machine.hpp"

#include "crunch/team/scratch.hpp"
#include "crunch/team/space.hpp"
#include "crunch/team/threads.hpp"

namespace crunch {

Machine this_machine() {
#ifdef KOKKOS_ENABLE_CUDA
  const ExecutionSpace space;
  const cudaDeviceProp& card = space.cuda_device_prop();
  return cuda_machine(static_cast<Index>(card.sharedMemPerBlockOptin),
                      static_cast<Index>(card.sharedMemPerMultiprocessor));
#else
  if (!on_gpu) return {.vectorised = true, .scratch_bytes = Index{4} << 20, .threads = host_threads()};
  return {.scratch_bytes = Kokkos::TeamPolicy<ExecutionSpace>::scratch_size_max(0) - Scratch::slack};
#endif
}

}  // namespace crunch
