#pragma once

#include <optional>

#include "crunch/blas/detail/matmul_plan.hpp"
#include "crunch/core/strided.hpp"
#include "crunch/team/gpu/linked.hpp"

namespace crunch::detail::matmul {

/// How a team computes one tile of a product on the tensor cores, in double whatever the type. The tile is
/// made of blocks of 16 rows by 8 columns, which are dealt to a grid of warps in turn.
struct TensorPlan {
  static constexpr int max_lanes = 4 * warp_lanes;
  /// The most blocks that a warp has, down and across. A complex block takes twice the registers.
  static constexpr int blocks_down = 2;
  [[nodiscard]] CRUNCH_INLINE static constexpr int blocks_across(bool is_complex, bool is_wide) {
    return (is_wide ? 8 : 4) / (is_complex ? 2 : 1);
  }

  /// Only for c128, whose large products are faster if a warp has twice the columns.
  bool is_wide = false;
  Point<2> tile{};
  int warps_down = 1;
  Divisor warps_across{};
  /// The terms that pass through scratch at once. While they are multiplied, the next are on their way.
  int chunk = 4;

  [[nodiscard]] int lanes() const { return warps_down * warps_across.value() * warp_lanes; }
  [[nodiscard]] std::string describe() const;
};

/// None for other machines, for products that are too small or thin to fill the warps, and for long sums.
[[nodiscard]] std::optional<TensorPlan> plan_tensor_cores(const MatmulOptions& options, int real_bytes,
                                                          bool complex, const Machine& machine);

template <class T>
CRUNCH_GPU_CODE void launch_on_tensor_cores(const ExecutionSpace& space, const TensorPlan& plan,
                                            const MatmulOptions& options, const Strided<const T>& a,
                                            const Strided<const T>& b, const Strided<T>& out,
                                            LaneOrder lane_order);

}  // namespace crunch::detail::matmul
