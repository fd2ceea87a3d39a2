#pragma once

#include "crunch/solve/team_in_registers.hpp"

namespace crunch::detail {

/// What `launch_teams` must know of a kernel with RegisterFactors.
template <class T, int Capacity>
struct RegisterLimits {
  static constexpr int capacity = Capacity;
  static constexpr int max_lanes = WarpCrews::max_lanes;
  static constexpr int registers = (Capacity + 8) * int{sizeof(T)} / 4 + (sizeof(Real<T>) == 8 ? 32 : 24);
};

/// Calls `body(RegisterLimits{})` with the least capacity that has a kernel and holds the plan's rows.
template <class T, Assume How, class Body>
void with_register_limits(const RegisterPlan& plan, const Body& body) {
  if constexpr (suits_registers(How, sizeof(T))) {
    if constexpr (on_gpu) {
      if (plan.length <= 8) return body(RegisterLimits<T, 8>{});
      if (plan.length <= 16) return body(RegisterLimits<T, 16>{});
      if (plan.length <= 24) return body(RegisterLimits<T, 24>{});
    }
    body(RegisterLimits<T, RegisterPlan::max_length>{});
  }
}

}  // namespace crunch::detail
