#include "crunch/solve/factor_plan.hpp"

#include <bit>

#include "crunch/team/pack_bytes.hpp"

namespace crunch {
namespace {

/// Small crews wait least at their barriers, so a matrix gets only its part of the lanes that keep a
/// multiprocessor busy: one for each 330 bytes of its scratch. Double complex has the registers for half as
/// many.
Index blocked_lanes(Index n, int element_bytes) {
  constexpr Index bytes_per_lane = 330;
  const Index lanes = triangle_size(n) * std::min(element_bytes, 8) / bytes_per_lane;
  return static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(std::max<Index>(lanes, warp_lanes))));
}

}  // namespace

FactorPlan plan_factor(Index n, Assume assume, Index columns, int element_bytes, const Machine& machine) {
  // The pivot search needs a little scratch of its own.
  constexpr Index reserved_bytes = 2048;
  constexpr Index largest_unblocked = 32;
  const Index elements =
      assume == Assume::general ? n * ((n + columns) | 1) : (triangle_size(n) + n * columns) | 1;
  const bool in_scratch = elements * element_bytes + reserved_bytes <= machine.scratch_bytes;
  const bool blocked = in_scratch && assume == Assume::positive && n > largest_unblocked;
  const bool large = blocked || elements * element_bytes + reserved_bytes > portable_scratch_bytes;
  const Index panel_elements = (n + 2) * (FactorPlan::panel_width + 1);
  const bool in_panels =
      !in_scratch && panel_elements * element_bytes + reserved_bytes <= machine.scratch_bytes;
  // The blocked routine divides its work among any number of lanes. The others have a lane to a row.
  const Index wanted = blocked ? blocked_lanes(n, element_bytes) : in_panels ? round_up(n, warp_lanes) : n;
  const int lanes = machine.vectorised ? 1 : static_cast<int>(std::clamp<Index>(wanted, 1, Crews::max_lanes));
  return {static_cast<int>(n),
          assume,
          in_scratch ? static_cast<int>(columns) : 0,
          in_scratch,
          plan_crews(lanes,
                     in_scratch  ? elements
                     : in_panels ? panel_elements
                                 : 0,
                     element_bytes, machine),
          large,
          in_scratch && n > 0 && machine.vectorised &&
              2 * n * pack_pitch(n, columns) * pack_bytes <= machine.scratch_bytes,
          in_panels};
}

std::string FactorPlan::describe() const {
  const std::string method = assume == Assume::general ? "LU" : "Cholesky";
  if (on_packs) return method + " in scratch, in SIMD packs";
  return method +
         (in_scratch  ? " in scratch, "
          : in_panels ? " in memory, by panels, "
                      : " in memory, ") +
         std::to_string(crews.count) + " to a team";
}

}  // namespace crunch
