#pragma once

#include <array>
#include <string>

#include "crunch/core/divisor.hpp"
#include "crunch/team/machine.hpp"
#include "crunch/team/scratch.hpp"

namespace crunch {

/// `generic` never stages the matrix; the tile policies always do, 16 or 32 columns at a time.
enum class GemvPolicy { automatic, generic, tile16, tile32 };

enum class GemvPath {
  /// Straight from global memory. A lane owns an output, or `width` lanes share its row.
  direct,
  /// Matrices and vectors are staged through scratch, and a lane owns an output.
  tiled,
  /// The CPU's: one lane, in SIMD packs along whichever axis is contiguous.
  cpu,
};

/// So many products of a `rows` by `columns` matrix.
struct GemvSize {
  int items = 1;
  int rows = 0;
  int columns = 0;
};

struct GemvRequest {
  Index rows = 0;
  Index columns = 0;
  int element_bytes = 4;
  /// The elements of a row lie closer in memory than those of a column.
  bool by_rows = true;
  /// The items of a team have one matrix. That changes who adds up an output, but not in which order.
  bool shared = false;
  bool conjugate = false;
  GemvPolicy policy = GemvPolicy::automatic;
};

/// With a shared matrix, a lane owns a square of this many rows and vectors.
constexpr int gemv_block(int element_bytes) { return element_bytes == 16 ? 2 : 4; }

/// The loads of the matrix that a lane of the direct path has in flight.
constexpr int gemv_depth(int element_bytes) { return 64 / element_bytes; }

inline constexpr int gemv_max_lanes = 256;

struct GemvPlan {
  GemvPath path = GemvPath::direct;
  /// The most that one call of `team_gemv` takes.
  GemvSize team{};
  int lanes = 1;
  int scratch_bytes = 0;
  bool by_rows = true;
  bool shared = false;
  bool conjugate = false;
  /// The lanes, or squares of a shared matrix, that the rows of one item take.
  Divisor row_slots{};

  /// Direct: the lanes to a row, and the rows or squares in the team.
  Divisor width{};
  Divisor outputs{};

  /// Tiled: the columns in scratch at once, and where things lie there.
  int tile_columns = 0;
  std::array<int, 3> tile_strides{};
  int vector_pitch = 0;
  Slot<std::byte> vectors{};
  Slot<std::byte> sums{};

  [[nodiscard]] std::string describe() const;
};

[[nodiscard]] GemvPlan plan_gemv(const GemvRequest& request, const Machine& machine);

}  // namespace crunch
