#pragma once

#include "crunch/bins/options.hpp"
#include "crunch/team/gpu/linked.hpp"
#include "crunch/team/machine.hpp"
#include "crunch/team/space.hpp"

namespace crunch::detail {

/// Into how many parts the counts of so many `bins` must be cut, for two teams to fit a multiprocessor.
[[nodiscard]] inline Index spans_for(Index bins, const Machine& machine) {
  constexpr Index reserved_bytes = 2048;
  const Index bytes =
      std::min(machine.large_scratch_bytes, machine.multiprocessor_scratch_bytes / 2 - reserved_bytes);
  return ceil_div(bins, bytes / Index{sizeof(int)});
}

/// Each span reads all terms, so with many of them atomics in global memory are the faster.
[[nodiscard]] inline bool counts_in_spans(Index bins, const Machine& machine) {
  constexpr Index most_spans = 3;
  return !machine.is_cpu && bins * Index{sizeof(int)} > machine.scratch_bytes &&
         spans_for(bins, machine) <= most_spans;
}

/// Queues the additions to `totals`.
CRUNCH_GPU_CODE void count_in_spans(const ExecutionSpace& space, const BinOptions& options,
                                    const BinStep& step, Index* totals, const Machine& machine);

}  // namespace crunch::detail
