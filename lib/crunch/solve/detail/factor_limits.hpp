#pragma once

#include "crunch/solve/factor_plan.hpp"
#include "crunch/solve/team_blocked_cholesky.hpp"
#include "crunch/solve/team_cholesky.hpp"

namespace crunch::detail {

/// Each is a kernel of its own, so that small matrices don't pay for the registers of large ones.
enum class FactorPath { small, large, memory };

/// What `launch_teams` must know of a kernel that factors matrices of `T`.
template <class T, FactorPath Path>
struct FactorLimits {
  static constexpr bool in_scratch = Path != FactorPath::memory;
  static constexpr bool large_scratch = Path != FactorPath::small;
  static constexpr bool is_small = Path == FactorPath::small;
  static constexpr int max_lanes = Crews::max_lanes;

  template <class MatrixOf>
  CRUNCH_INLINE static void cholesky(const CrewLanes& crews, const FactorPlan& plan,
                                     const MatrixOf& matrix_of) {
    if constexpr (Path == FactorPath::large) {
      if (plan.large) return team_blocked_cholesky(crews, plan.n, matrix_of);
    }
    constexpr int panel = in_scratch ? 1 : (sizeof(T) == 16 ? 4 : 8);
    team_cholesky<panel>(crews, plan.n, matrix_of);
  }
};

/// The same for a kernel that calls `team_factor_in_panels`.
template <class T>
struct PanelLimits {
  static constexpr bool large_scratch = true;
  static constexpr int max_lanes = Crews::max_lanes;
  static constexpr int registers = sizeof(T) == 4 ? 64 : sizeof(T) == 8 ? 102 : 128;
};

/// Calls `body(FactorLimits{})` for a plan in scratch.
template <class T, class Body>
void with_scratch_limits(const FactorPlan& plan, const Body& body) {
  // On a CPU the kernel for large matrices serves small ones too.
  if constexpr (on_gpu) {
    if (!plan.large) return body(FactorLimits<T, FactorPath::small>{});
  }
  body(FactorLimits<T, FactorPath::large>{});
}

}  // namespace crunch::detail
