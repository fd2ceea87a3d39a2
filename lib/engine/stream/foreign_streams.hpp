#pragma once

#include <cstdint>
#include <memory>

namespace crunch {
struct Queue;
}

// How the kernels' queue takes turns with the CUDA streams of other libraries in the process, without the
// host waiting. A stream is the value of its handle. On a CPU, kernels have run when they return, so all
// these do nothing.
namespace crunch::stream {

[[nodiscard]] int card_of(const Queue& queue);
[[nodiscard]] std::intptr_t stream_of(const Queue& queue);

/// What `stream` is given from now on runs after all that `queue` has now.
void run_after_queue(std::intptr_t stream, const Queue& queue);

/// The reverse. `stream` need not exist any more.
void run_after_stream(const Queue& queue, std::intptr_t stream);

/// The end of all that a queue has at some moment.
class Milestone {
 public:
  explicit Milestone(const Queue& queue);

  [[nodiscard]] bool is_reached() const;
  void wait() const;

 private:
  std::shared_ptr<void> event_;
};

}  // namespace crunch::stream
