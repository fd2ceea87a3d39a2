#pragma once

#include <optional>

#include "crunch/blas/detail/matmul_plan.hpp"
#include "crunch/core/strided.hpp"
#include "crunch/team/gpu/linked.hpp"

namespace crunch::detail::matmul {

/// How a team computes one tile of a product on the tensor cores, in double whatever the type. The tile is
/// made of blocks of 16 rows by 8 columns, which are dealt in turn to two by two warps.
///
/// All else is constant. A warp can't multiply while it works out addresses, so run-time shapes of teams and
/// chunks would leave the tensor cores idle.
struct TensorPlan {
  static constexpr int lanes = 4 * warp_lanes;
  /// The terms that pass through scratch at once. While they are multiplied, the next are on their way.
  static constexpr int chunk = 16;
  /// The most blocks that a warp has, down and across. A complex block takes twice the registers.
  static constexpr int blocks_down = 2;
  [[nodiscard]] CRUNCH_INLINE static constexpr int blocks_across(bool is_complex) {
    return is_complex ? 2 : 4;
  }

  Point<2> tile{};

  [[nodiscard]] std::string describe() const;
};

/// None for other machines, for products that are too small or thin to fill the warps, and for long sums.
[[nodiscard]] std::optional<TensorPlan> plan_tensor_cores(const MatmulOptions& options, bool complex,
                                                          const Machine& machine);

template <class T>
CRUNCH_GPU_CODE void launch_on_tensor_cores(const ExecutionSpace& space, const TensorPlan& plan,
                                            const MatmulOptions& options, const Strided<const T>& a,
                                            const Strided<const T>& b, const Strided<T>& out,
                                            LaneOrder lane_order);

}  // namespace crunch::detail::matmul
