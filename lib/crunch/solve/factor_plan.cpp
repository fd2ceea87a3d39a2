#include "crunch/solve/factor_plan.hpp"

#include <bit>

#include "crunch/team/cpu/pack_bytes.hpp"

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

/// A whole matrix in scratch leaves a multiprocessor too few teams to hide the waits of each. The limits are
/// an H100's.
bool is_faster_in_panels(Index n, Assume assume, int element_bytes) {
  if (assume == Assume::general) return n > 108 || n * n * element_bytes > (64 << 10);
  return n > 118 && triangle_size(n) * element_bytes > (74 << 10);
}

/// The rows of a panel dwindle, so a lane to each of the first ones would mostly idle. But where scratch
/// holds only a few panels, their teams need those lanes to keep a multiprocessor busy.
Index panel_lanes(Index n, Assume assume, int element_bytes) {
  const bool is_one_each = assume == Assume::positive && (element_bytes != 8 || n > 176);
  return std::min<Index>(round_up(is_one_each ? n : ceil_div(n, 2), warp_lanes), Crews::max_lanes);
}

}  // namespace

FactorPlan plan_factor(Index n, Assume assume, Index columns, int element_bytes, const Machine& machine) {
  // The pivot search needs a little scratch of its own.
  constexpr Index reserved_bytes = 2048;
  constexpr Index largest_unblocked = 32;
  // An odd pitch puts neighbouring rows into different banks.
  const Index elements =
      assume == Assume::general ? n * ((n + columns) | 1) : (triangle_size(n) + n * columns) | 1;
  const auto fits = [&](Index count) {
    return count * element_bytes + reserved_bytes <= machine.scratch_bytes;
  };
  const Index examined = (assume == Assume::general ? n * (n | 1) : triangle_size(n)) + growth_vectors * n;
  const bool in_scratch = fits(std::max(elements, examined));
  const bool prefers_panels = !machine.is_cpu && is_faster_in_panels(n, assume, element_bytes);
  if (fits(panel_elements(n, element_bytes)) && (prefers_panels || !in_scratch)) {
    const Index lanes = machine.is_cpu ? 1 : panel_lanes(n, assume, element_bytes);
    return {
        .n = static_cast<int>(n),
        .assume = assume,
        .in_scratch = false,
        .crews = {Divisor(static_cast<int>(lanes)), 1, static_cast<int>(panel_elements(n, element_bytes))},
        .in_panels = true};
  }
  const bool blocked = in_scratch && assume == Assume::positive && n > largest_unblocked;
  const bool large = blocked || elements * element_bytes + reserved_bytes > portable_scratch_bytes;
  // The blocked routine divides its work among any number of lanes. The others have a lane to a row.
  const Index wanted = blocked ? blocked_lanes(n, element_bytes) : n;
  const int lanes = machine.is_cpu ? 1 : static_cast<int>(std::clamp<Index>(wanted, 1, Crews::max_lanes));
  return {static_cast<int>(n),
          assume,
          in_scratch ? static_cast<int>(columns) : 0,
          in_scratch,
          plan_crews(lanes, in_scratch ? elements : 0, element_bytes, machine),
          large,
          in_scratch && n > 0 && machine.is_cpu &&
              2 * n * pack_pitch(n, columns) * pack_bytes <= machine.scratch_bytes};
}

std::string FactorPlan::describe() const {
  const std::string method = assume == Assume::general ? "LU" : "Cholesky";
  if (in_cpu_packs) return method + " in scratch, in SIMD packs";
  return method +
         (in_scratch  ? " in scratch, "
          : in_panels ? " in memory, by panels, "
                      : " in memory, ") +
         std::to_string(crews.count) + " to a team";
}

}  // namespace crunch
