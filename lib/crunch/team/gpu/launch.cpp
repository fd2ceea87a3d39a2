#include "crunch/team/launch.hpp"

#include <string>

#include "crunch/team/detail/profiling.hpp"

namespace crunch::detail {

void require_launched(const char* label) {
  if (const cudaError_t status = cudaGetLastError(); status != cudaSuccess) {
    require_success(status, (std::string("cannot launch ") + label).c_str());
  }
}

void launch_with_large_scratch(const char* label, const ExecutionSpace& space, const Launch& launch,
                               const void* entry, const void* kernel) {
  const int most_bytes = static_cast<int>(space.cuda_device_prop().sharedMemPerBlockOptin);
  if (launch.scratch_bytes > most_bytes) refuse(label, launch, "this GPU gives a team less scratch");
  const ProfiledKernel profiled(label, space);
  // Each call leaves its error for `cudaGetLastError`.
  cudaSetDevice(space.cuda_device());
  if (launch.scratch_bytes > ordinary_team_bytes) {
    cudaFuncSetAttribute(entry, cudaFuncAttributeMaxDynamicSharedMemorySize, most_bytes);
  }
  void* arguments[] = {const_cast<void*>(kernel)};
  cudaLaunchKernel(entry, dim3(launch.teams), dim3(launch.lanes), arguments, launch.scratch_bytes,
                   space.cuda_stream());
  require_launched(label);
}

}  // namespace crunch::detail
