#pragma once

#include "crunch/blas/detail/gram_plan.hpp"

namespace crunch {

/// `rows` is at least `columns`.
struct QrOptions {
  Index rows = 0;
  Index columns = 0;
};

/// How one team orthogonalises one matrix.
struct QrPlan {
  Index rows = 0;
  int columns = 0;
  GramPlan gram{};
  Divisor lanes{};
  /// The rows that one `team_gram` sums.
  int block_rows = 1;
  /// The rows that are divided by R in scratch at once. If there are none, they and the Cholesky factor are
  /// too large for it, and stay in global memory.
  int tile_rows = 0;
  /// Of the Cholesky factor with its column norms, which come first in scratch.
  int factor_elements = 0;
  int scratch_bytes = 0;
  /// Of global memory for each matrix.
  Index work_bytes = 0;
  /// Of `block_rows`, and the doubles or pairs of them that each sum over them takes in the work space.
  Index blocks = 0;
  int sum_room = 1;

  [[nodiscard]] std::string describe() const;
};

[[nodiscard]] QrPlan plan_qr(const QrOptions& options, int real_bytes, bool complex, const Machine& machine);

/// Takes the large scratch where that is faster.
[[nodiscard]] QrPlan plan_large_qr(const QrOptions& options, int real_bytes, bool complex,
                                   const Machine& machine);

}  // namespace crunch
