#pragma once

#include "crunch/bins/sums.hpp"
#include "crunch/team/gpu/linked.hpp"

namespace crunch::detail {

/// The wide entries that a lane of a GPU takes.
inline constexpr int wide_stretch = 64;

/// The sums of each block of a step.
struct BlockSums {
  WeightStep step;
  bool is_double;
  Index bins;
  Index block;
  Index blocks;
  /// `[block][item][bin]`.
  double* sums;
  /// Work space for wide entries on a GPU: a double for each stretch of each item.
  double* heads;
};

void sum_blocks_on_cpu(const ExecutionSpace& space, const BinPlan& plan, const BlockSums& job);
CRUNCH_GPU_CODE void sum_blocks_on_gpu(const ExecutionSpace& space, const BinPlan& plan, const BlockSums& job,
                                       const Machine& machine);

}  // namespace crunch::detail
