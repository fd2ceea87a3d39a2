#pragma once

#include <optional>

#include "crunch/team/machine.hpp"

namespace crunch::detail::cholesky_kernels {

/// How a team factors one matrix on the tensor cores. The matrix is cut into square tiles: a row of them is a
/// *strip*, and a column a *panel*.
struct TensorPlan {
  static constexpr int side = 16;
  static constexpr int max_lanes = 8 * warp_lanes;
  /// Of a panel in scratch. It is odd, so that neighbouring rows fall into different banks.
  static constexpr int pitch = side + 1;

  int strips = 1;
  int lanes = warp_lanes;

  /// The tiles below the diagonal.
  [[nodiscard]] CRUNCH_INLINE Index work_elements() const {
    return Index{triangle_size(strips - 1)} * side * side;
  }
  /// A panel, its tile on the diagonal once more, the ridge and the verdict.
  [[nodiscard]] Index scratch_elements() const { return (Index{strips} * pitch + side) * side + 2; }
};

/// None for other machines, for matrices that are faster in scratch, and where a panel doesn't fit there.
[[nodiscard]] std::optional<TensorPlan> plan_tensor_cores(Index n, int element_bytes, const Machine& machine);

}  // namespace crunch::detail::cholesky_kernels
