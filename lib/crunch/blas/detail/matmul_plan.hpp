#pragma once

#include <string>

#include "crunch/team/crews.hpp"

namespace crunch {

/// A is `rows` by `inner`, and B `inner` by `columns`.
struct MatmulOptions {
  Index rows = 0;
  Index inner = 0;
  Index columns = 0;
  bool conjugate_a = false;
  bool conjugate_b = false;
};

/// A crew computes one tile of a product. Its lanes form `groups` rows, and each sums `height` elements of
/// one column, which lie `groups` apart. So a crew's stores are contiguous, and its reads of A are
/// broadcasts.
struct MatmulPlan {
  static constexpr int max_height = 8;
  /// The height for sums of several blocks, whose totals take registers too.
  static constexpr int long_height = 4;
  /// The blocks of such a sum are short, for accuracy, since they cost no memory.
  static constexpr int long_block_terms = 128;

  MatmulOptions options{};
  int height = 1;
  int groups = 1;
  Divisor tile_columns{};
  /// The terms that pass through scratch at once, and the pitch of A's rows there.
  int chunk = 1;
  int a_pitch = 1;
  Crews crews{};

  [[nodiscard]] CRUNCH_INLINE int tile_rows() const { return groups * height; }
  [[nodiscard]] std::string describe() const;
};

[[nodiscard]] MatmulPlan plan_matmul(const MatmulOptions& options, int element_bytes, const Machine& machine);

}  // namespace crunch
