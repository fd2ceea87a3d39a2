// The weights are rounded from a least-squares fit to the times of an H200, over some thousands of schedules
// for several hundred lengths. Each is a share of the time.

#include <cmath>
#include <numeric>

#include "crunch/fft/compiled/schedule.hpp"

namespace crunch::detail::compiled {
namespace {

/// For each point.
double instructions(const Stage& stage) {
  if (stage.bin_pairs > 0) return 4.0 * stage.lanes_per_butterfly() * stage.bin_pairs;
  double count = 6;
  for (const Pass& pass : stage.passes) {
    const bool is_prime = smallest_factor(pass.radix) == pass.radix;
    if (pass.radix > 1) count += 5 + (is_prime ? pass.radix + 3 : 3 * std::log2(pass.radix));
  }
  return count;
}

/// Other teams hide a team's barriers, but their scratch is taken from the cache that holds the twiddles.
double cost_of_teams(const Schedule& schedule, const Machine& machine) {
  // A convolution has several more tables, and its even radices always need padding.
  const int padding = schedule.copies > 1 ? schedule.teams * schedule.scratch_bytes() / 32 : 0;
  const Index spare_bytes = spare_scratch_bytes(schedule, machine) - padding;
  const double lost_cache = (spare_bytes < cache_step_bytes ? 0.035 * schedule.copies : 0) +
                            (spare_bytes < 2 * cache_step_bytes ? 0.015 : 0);
  const double per_warp = schedule.stages.back().bin_pairs > 0 ? 0.02 : 0.0044;
  return (schedule.teams == 1 ? 0.1 : 0) + per_warp * schedule.lanes / warp_lanes +
         schedule.copies * (0.08 / schedule.teams + lost_cache);
}

double cost_of_memory(const Schedule& schedule) {
  const Stage& first = schedule.stages.front();
  const Stage& last = schedule.stages.back();
  const double waits = 0.024 * ceil_div(schedule.rounds(first), first.together) +
                       (first.together > 1 && first.radix > 1 ? 0.044 : 0);
  // Two teams write to each sector that the edge of their lines cuts.
  if (schedule.part == Part::whole) {
    const bool cuts_copies =
        last.radix == 1 && schedule.lines * schedule.length * schedule.point_bytes % sector_bytes != 0;
    return waits + (cuts_copies ? 0.02 : 0) + 0.08 * schedule.sector_share(first, first.left) +
           0.17 * schedule.sector_share(last, last.done);
  }
  const bool cuts_sectors =
      std::gcd(schedule.lines, schedule.matrix_lines) * schedule.point_bytes % sector_bytes != 0;
  const double missing_lines =
      static_cast<double>(schedule.matrix_teams() * schedule.lines) / schedule.matrix_lines - 1;
  return waits + (cuts_sectors ? 0.9 : 0.1) * sector_bytes / (schedule.lines * schedule.point_bytes) +
         0.3 * missing_lines;
}

double cost_of_stage(const Schedule& schedule, const Stage& stage) {
  const int items = schedule.items(stage);
  const int rounds = schedule.rounds(stage);
  const int points = schedule.lines * schedule.length;
  const double per_point = instructions(stage) * schedule.copies;
  const double per_item = per_point * points / items;
  const double idle_in_warps = static_cast<double>(round_up(items, warp_lanes)) / items - 1;
  // A team waits for its busiest lane.
  const double busiest = 5.5 * rounds * per_item / (schedule.teams * points * schedule.point_bytes);
  const double later_rounds = stage.radix > 1 ? (rounds - 1) * (0.003 + 2e-5 * per_item) : 0;
  // Small radices load a twiddle for most points. In a long first stage, no two lanes share one.
  const bool has_own_twiddles = stage.done == 1 && stage.left > 2 * warp_lanes;
  const double fused_twiddles =
      stage.is_fused() && stage.left > 1 ? (has_own_twiddles ? 0.0036 : 0.0016) * stage.radix : 0;
  return 0.01 + busiest + later_rounds + fused_twiddles + 0.002 * per_point * idle_in_warps;
}

}  // namespace

double cost_of(const Schedule& schedule, const Machine& machine) {
  // The first stages hide behind the waits for memory.
  const double late_stages = std::max(0.0, static_cast<double>(schedule.stages.size()) - 2.5);
  double cost =
      cost_of_teams(schedule, machine) + cost_of_memory(schedule) + 0.026 * late_stages * late_stages;
  for (const Stage& stage : schedule.stages) cost += cost_of_stage(schedule, stage);
  return cost;
}

}  // namespace crunch::detail::compiled
