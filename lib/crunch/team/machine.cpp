#include "crunch/team/machine.hpp"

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
  return {.is_cpu = true, .scratch_bytes = Index{4} << 20, .threads = host_threads()};
#endif
}

}  // namespace crunch
