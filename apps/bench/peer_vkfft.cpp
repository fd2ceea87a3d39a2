// VkFFT writes and compiles a kernel for each transform when it is planned.

#define VKFFT_BACKEND 1
#include <vkFFT.h>

#include <memory>

#include "crunch/core/error.hpp"
#include "peer_vkfft.hpp"

namespace crunch::bench {
namespace {

/// VkFFT keeps pointers to all of these.
struct VkPlan {
  CUdevice device = 0;
  cudaStream_t stream;
  void* in;
  void* out;
  std::uint64_t bytes;
  VkFFTApplication application{};
};

}  // namespace

std::optional<PeerCall> vkfft_transform(const PeerTransform& job, cudaStream_t stream) {
  if (job.transform != Transform::fft || job.inner > 1) return std::nullopt;
  const Index bytes = job.outer * element_count(job.lengths) * Type{job.is_double, true}.bytes();
  const std::shared_ptr<VkPlan> plan(
      new VkPlan{0, stream, job.in, job.out, static_cast<std::uint64_t>(bytes)}, [](VkPlan* made) {
        deleteVkFFT(&made->application);
        delete made;
      });
  cuCtxGetDevice(&plan->device);
  VkFFTConfiguration configuration{};
  configuration.FFTdim = job.lengths.size();
  std::copy(job.lengths.rbegin(), job.lengths.rend(), configuration.size);
  configuration.numberBatches = job.outer;
  configuration.doublePrecision = job.is_double ? 1 : 0;
  configuration.makeForwardPlanOnly = 1;
  configuration.device = &plan->device;
  configuration.stream = &plan->stream;
  configuration.num_streams = 1;
  configuration.isInputFormatted = 1;
  configuration.inputBuffer = &plan->in;
  configuration.buffer = &plan->out;
  configuration.inputBufferSize = configuration.bufferSize = &plan->bytes;
  // It declines some lengths.
  if (initializeVkFFT(&plan->application, configuration) != VKFFT_SUCCESS) return std::nullopt;
  return PeerCall{"VkFFT", [plan] {
                    VkFFTLaunchParams buffers{};
                    const VkFFTResult status = VkFFTAppend(&plan->application, -1, &buffers);
                    if (status != VKFFT_SUCCESS)
                      throw SystemError("VkFFTAppend failed with status " + std::to_string(status));
                  }};
}

}  // namespace crunch::bench
