#pragma once

#include <functional>
#include <vector>

#include "base/sys/thread_pool.hpp"

namespace crunch::stream {

struct Stage {
  enum class Runs {
    /// One slab at a time, in order, on any thread.
    in_order,
    /// Several slabs at a time.
    side_by_side,
    /// One slab at a time, in order, on the thread that called `run_pipeline`.
    on_caller,
  };

  Runs runs;
  std::function<void(Index slab, int slot)> run;
  /// Gains the time for which the stage is busy with any slab.
  double* seconds = nullptr;
};

/// Takes each slab through all `stages`, with up to `depth` slabs in flight. A slab has the slot
/// `slab % depth` to itself from its first stage to its last. After an exception or a stop signal it starts
/// nothing, waits for what is running, and throws.
void run_pipeline(const std::vector<Stage>& stages, Index slabs, int depth, sys::ThreadPool& pool);

}  // namespace crunch::stream
