#pragma once

#include <optional>

#include "crunch/blas/detail/gram_plan.hpp"
#include "crunch/blas/detail/matmul_plan.hpp"
#include "crunch/core/strided.hpp"

namespace crunch::detail::matmul {

/// How a team computes one tile of a product with a micro-kernel of Gram's. A row of scratch holds one term:
/// a column of A, and beside it a row of B.
struct BlockPlan {
  static constexpr int max_lanes = 256;

  MicroKernel micro = MicroKernel::narrow;
  /// In elements, and in blocks of the micro-kernel.
  Point<2> tile{};
  int row_blocks = 1;
  Divisor column_blocks{};
  int lanes = 1;
  /// The terms of a chunk. While one is multiplied, the next is on its way.
  int chunk = 1;
  /// The reals in a row of scratch, and where in it B begins.
  int pitch = 0;
  int b_start = 0;
  /// The result leaves through scratch, in bands of so many rows, which are `band_pitch` packets apart.
  int band_rows = 1;
  int band_pitch = 0;
  int scratch_bytes = 0;

  [[nodiscard]] std::string describe() const;
};

/// None for a CPU, for products that are too small or thin to fill blocks, and for long sums.
[[nodiscard]] std::optional<BlockPlan> plan_blocks(const MatmulOptions& options, int real_bytes, bool complex,
                                                   const Machine& machine);

}  // namespace crunch::detail::matmul
