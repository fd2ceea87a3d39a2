#pragma once

#include <string>

#include "crunch/core/divisor.hpp"
#include "crunch/team/machine.hpp"

namespace crunch {

/// Which factor of `sum_k a(k, i) a(k, j)` is conjugated. `first` gives AᴴA, `second` on a transposed view
/// gives AAᴴ, and `none` is SYRK.
enum class Conjugate { none, first, second };

/// What multiplies a block of the result. All work on reals: a complex matrix is a real one twice as wide,
/// and the four sums of a complex product are combined at the end.
enum class MicroKernel {
  /// A lane owns one packet of columns by one: 4x4 in single precision.
  narrow,
  /// Two packets by two: 8x8 in single precision.
  wide,
  /// A warp owns 32x32 doubles, and uses the FP64 matrix instructions.
  matrix,
  /// The CPU's: a square as wide as a SIMD pack.
  cpu,
};

/// For each lane.
constexpr int micro_registers(MicroKernel micro) { return micro == MicroKernel::narrow ? 64 : 128; }

/// How the blocks of a pair of tiles are assigned to the lanes. `splits` workers share a block, and take
/// turns along k. Neighbours have the same turn, so they read the same row.
struct BlockAssignment {
  Divisor blocks{};
  Divisor splits{};
};

struct GramPlan {
  /// Chunks of k on their way through scratch at once.
  static constexpr int stages = 2;

  MicroKernel micro = MicroKernel::narrow;
  int lanes = 1;
  int scratch_bytes = 0;
  /// The columns of a tile, and the tiles across the matrix.
  int tile_columns = 1;
  int tiles = 1;
  /// The blocks along the side of a tile.
  int side = 1;
  int chunk_rows = 1;
  /// The reals in a row of scratch, and where in it the second tile of a pair begins.
  int pitch = 0;
  int second_tile = 0;
  /// For a tile with itself, where only the blocks of the lower triangle exist, and for two tiles.
  BlockAssignment diagonal{};
  BlockAssignment off_diagonal{};

  /// The teams for which a multiprocessor has registers.
  [[nodiscard]] int resident_teams() const;
  [[nodiscard]] std::string describe() const;
};

struct GramRequest {
  Index rows = 0;
  Index columns = 0;
  int real_bytes = 4;
  bool complex = false;
  /// Gives a short matrix a smaller team. Leave it off where another routine needs the team's lanes.
  bool trims_team = false;
};

[[nodiscard]] GramPlan plan_gram(const GramRequest& request, const Machine& machine);

}  // namespace crunch
