#include "crunch/team/machine.hpp"

#include "crunch/team/scratch.hpp"
#include "crunch/team/space.hpp"

namespace crunch {

Machine this_machine() {
  if constexpr (!on_gpu) return {.vectorised = true, .scratch_bytes = Index{4} << 20};
  Index bytes = Kokkos::TeamPolicy<ExecutionSpace>::scratch_size_max(0) - Scratch::slack;
#ifdef KOKKOS_ENABLE_CUDA
  // That limit sets a double aside for each of 1024 threads. Our teams are smaller.
  bytes += (1024 - max_team_lanes) * Index{sizeof(double)};
#endif
  return {.vectorised = false, .scratch_bytes = bytes};
}

}  // namespace crunch
