#pragma once

#include <optional>

#include "crunch/solve/factor_plan.hpp"

namespace crunch {

/// How WarpCrews factor matrices with a row in the registers of each lane.
struct RegisterPlan {
  /// A lane moves and updates its row in runs of so many elements.
  static constexpr int run = 4;
  static constexpr int max_length = warp_lanes + run;

  int n = 0;
  Assume assume = Assume::general;
  int columns = 0;
  /// Of a row in registers. That of an LU ends with the right-hand sides.
  int length = 0;
  /// From row to row in scratch, as A is loaded, and then in the factor that takes its place.
  int loaded_pitch = 0;
  int factor_pitch = 0;
  Crews crews{};

  [[nodiscard]] CRUNCH_INLINE int matrix_bytes(int element_bytes) const {
    return crews.count * crews.pitch * element_bytes;
  }
  [[nodiscard]] std::string describe() const;
};

/// Without a search for pivots, registers gain less than they cost in double complex.
[[nodiscard]] constexpr bool suits_registers(Assume assume, int element_bytes) {
  return assume == Assume::general || element_bytes < 16;
}

/// Empty for a CPU, a matrix of more rows than a warp has lanes, more than four right-hand sides, and
/// wherever scratch alone is faster.
[[nodiscard]] std::optional<RegisterPlan> plan_registers(Index n, Assume assume, Index columns,
                                                         int element_bytes, const Machine& machine);

}  // namespace crunch
