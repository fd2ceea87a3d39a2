#include "engine/stream/foreign_streams.hpp"

#include "crunch/team/faults.hpp"
#include "engine/graph/queue.hpp"

namespace crunch::stream {

#ifdef KOKKOS_ENABLE_CUDA

namespace {

using Event = std::shared_ptr<CUevent_st>;

Event event_at_end_of(cudaStream_t stream) {
  cudaEvent_t made{};
  crunch::detail::require_success(cudaEventCreateWithFlags(&made, cudaEventDisableTiming));
  Event event(made, cudaEventDestroy);
  crunch::detail::require_success(cudaEventRecord(made, stream));
  return event;
}

void run_after(cudaStream_t later, cudaStream_t earlier) {
  crunch::detail::require_success(cudaStreamWaitEvent(later, event_at_end_of(earlier).get(), 0));
}

}  // namespace

int card_of(const Queue& queue) { return queue.space.cuda_device(); }

std::intptr_t stream_of(const Queue& queue) {
  return reinterpret_cast<std::intptr_t>(queue.space.cuda_stream());
}

void run_after_queue(std::intptr_t stream, const Queue& queue) {
  run_after(reinterpret_cast<cudaStream_t>(stream), queue.space.cuda_stream());
}

void run_after_stream(const Queue& queue, std::intptr_t stream) {
  // Only the default stream is sure to be there still.
  if (reinterpret_cast<cudaStream_t>(stream) == cudaStreamLegacy) {
    run_after(queue.space.cuda_stream(), cudaStreamLegacy);
  } else {
    crunch::detail::require_success(cudaDeviceSynchronize());
  }
}

Milestone::Milestone(const Queue& queue) : event_(event_at_end_of(queue.space.cuda_stream())) {}

bool Milestone::is_reached() const {
  return cudaEventQuery(static_cast<cudaEvent_t>(event_.get())) != cudaErrorNotReady;
}

void Milestone::wait() const {
  crunch::detail::require_success(cudaEventSynchronize(static_cast<cudaEvent_t>(event_.get())));
}

#else

int card_of(const Queue& /*queue*/) { return 0; }

std::intptr_t stream_of(const Queue& /*queue*/) { return 0; }

void run_after_queue(std::intptr_t /*stream*/, const Queue& /*queue*/) {}

void run_after_stream(const Queue& /*queue*/, std::intptr_t /*stream*/) {}

Milestone::Milestone(const Queue& /*queue*/) {}

bool Milestone::is_reached() const { return event_ == nullptr; }

void Milestone::wait() const {}

#endif

}  // namespace crunch::stream
