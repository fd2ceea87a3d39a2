#pragma once

// How a team transforms a plane in place in scratch. Its rows are the lines of the first transform, and its
// columns those of the second.
//
// Every pass replaces one digit of a point's index, the highest that is left, by one of its bin, the lowest
// that is missing. A row is stored with its digits reversed as it is loaded, so its bins end up in order. The
// rows themselves lie in order, so the bins of a column end up reversed, which the last pass undoes as it
// stores them.
//
// Lanes take neighbouring rows in the passes along a row, and neighbouring columns in the others. With an odd
// pitch neither has bank conflicts.

#include <vector>

#include "crunch/core/divisor.hpp"
#include "crunch/fft/detail/plans/fixed_plan.hpp"
#include "crunch/fft/detail/plans/plan.hpp"

namespace crunch::detail {

/// No team has the scratch for more.
inline constexpr Index most_plane_points = 1 << 15;

constexpr int plane_registers(int point_bytes) { return 8 * point_bytes; }
constexpr int plane_max_lanes(int point_bytes) { return 65536 / plane_registers(point_bytes); }

struct PlaneRequest {
  const FftPlan& first;
  const FftPlan& second;
  /// How the lines of `first` lie in memory.
  Walk walk = Walk::along;
};

/// To give a method's bits, a pass must twiddle where that does: a fixed plan before its butterflies, and a
/// mixed one after them.
enum class Twiddling { none, before, after };

/// Where a butterfly lies in every line.
struct alignas(8) PlaneButterfly {
  /// Of its first leg, from the start of the line.
  int offset;
  /// It picks the twiddles. In a first pass it is also the first point, and in a last one the first bin.
  std::uint16_t index;
  /// Among those of the team.
  std::uint16_t plane;
};

struct PlanePass {
  int radix = 1;
  /// From one leg to the next, in scratch.
  int leg_step = 0;
  bool is_along_rows = false;
  /// Those that one team takes of a row, or of a column of all its planes.
  int butterflies = 0;
  /// Where they and the twiddles lie in their tables.
  int first_butterfly = 0;
  int first_twiddle = 0;
  Twiddling twiddling = Twiddling::none;
  int twiddle_pitch = 0;
};

struct PlaneShape {
  static constexpr int max_passes = 12;

  /// Of one team.
  int planes = 1;
  int lanes = 0;
  int scratch_bytes = 0;

  Walk walk = Walk::along;
  Divisor width{};
  Divisor height{};
  Divisor team_rows{};
  /// The butterflies of a row in the first pass, and of a column in its first and last.
  Divisor row_span{};
  int column_span = 0;
  int column_bins = 0;
  int pitch = 0;
  /// A row has a gap after every `1 << gap_bits` points, where the first pass would otherwise write to one
  /// bank.
  int gap_bits = 0;

  int pass_count = 0;
  /// The first pass down the columns.
  int turn = 0;
  std::array<PlanePass, max_passes> passes{};

  [[nodiscard]] CRUNCH_INLINE int column_offset(int bin) const { return bin + (bin >> gap_bits); }
};

struct PlanePlan {
  PlaneShape shape;
  std::vector<PlaneButterfly> butterflies;
};

/// Whether both plans have only small butterflies, and a plane fits a team's large scratch.
[[nodiscard]] bool fits_one_kernel(const PlaneRequest& request, int point_bytes, const Machine& machine);

/// For a request that fits.
[[nodiscard]] PlanePlan plan_plane(const PlaneRequest& request, int point_bytes, const Machine& machine);

}  // namespace crunch::detail
