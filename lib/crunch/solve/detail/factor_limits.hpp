#pragma once

#include "crunch/solve/factor_plan.hpp"

namespace crunch::detail {

/// Each is a kernel of its own, so that small matrices don't pay for the registers of large ones.
enum class FactorPath { small, large, memory };

/// What `launch_teams` must know of a kernel that factors matrices of `T`.
template <class T, FactorPath Path>
struct FactorLimits {
  static constexpr bool in_scratch = Path != FactorPath::memory;
  static constexpr bool large_scratch = Path == FactorPath::large;
  /// The columns that a lane has in registers at once.
  static constexpr int panel = Path == FactorPath::small ? 1 : (sizeof(T) == 16 ? 4 : 8);
  static constexpr int max_lanes = Crews::max_lanes;
};

/// Calls `body(FactorLimits{})` for a plan in scratch.
template <class T, class Body>
void with_scratch_limits(const FactorPlan& plan, const Body& body) {
  // On a CPU the kernel for large matrices is as fast on small ones.
  if constexpr (on_gpu) {
    if (!plan.large) return body(FactorLimits<T, FactorPath::small>{});
  }
  body(FactorLimits<T, FactorPath::large>{});
}

}  // namespace crunch::detail
