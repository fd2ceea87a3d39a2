#pragma once

#include <string>

#include "crunch/team/crews.hpp"

namespace crunch {

enum class Assume { general, positive };

/// The vectors of work space that it takes to examine a doubtful matrix.
inline constexpr int growth_vectors = 4;

/// How crews factor matrices of order `n`: by LU with row pivoting, or if they are positive by Cholesky.
struct FactorPlan {
  static constexpr int panel_width = 16;

  int n = 0;
  Assume assume = Assume::general;
  /// The right-hand sides that a crew holds beside its matrix.
  int columns = 0;
  /// If not, a crew holds no right-hand sides, and works in global memory.
  bool in_scratch = true;
  Crews crews{};
  /// The launchers take a kernel with more registers, which may have the machine's large scratch. It factors
  /// a positive matrix by `team_blocked_cholesky`.
  bool large = false;
  /// A CPU's launchers take as many matrices at once as a SIMD pack is wide, to the same bits.
  bool in_cpu_packs = false;
  /// A team takes one matrix, which passes through scratch by `team_factor_in_panels`. That may be large
  /// scratch.
  bool in_panels = false;

  /// Of scratch for the matrices of a team.
  [[nodiscard]] CRUNCH_INLINE int matrix_bytes(int element_bytes) const {
    return round_up(crews.count * crews.pitch * element_bytes, Scratch::alignment);
  }
  [[nodiscard]] std::string describe() const;
};

/// It stays within `machine.scratch_bytes`, with room for the pivot search, the outcomes and the
/// `growth_vectors`.
[[nodiscard]] FactorPlan plan_factor(Index n, Assume assume, Index columns, int element_bytes,
                                     const Machine& machine);

/// The scratch of `team_factor_in_panels`: rows of an odd pitch, the pivots, two numbers for each row, the
/// bids and a verdict.
[[nodiscard]] constexpr Index panel_elements(Index n, int element_bytes) {
  constexpr int width = FactorPlan::panel_width;
  return n * (width + 2) + 1 + ceil_div((2 * n + width + 1) * Index{sizeof(int)}, element_bytes);
}

/// The elements from row to row of matrices in packs. An odd number spreads a column over the sets of the
/// cache.
[[nodiscard]] constexpr Index pack_pitch(Index n, Index columns) { return (n + columns) | 1; }

}  // namespace crunch
