#include "crunch/fft/compiled/schedule.hpp"

#include <bit>
#include <set>

#include "crunch/fft/compiled/limits.hpp"

namespace crunch::detail::compiled {
namespace {

using Stages = std::vector<Stage>;

/// Every way to fuse successive passes into butterflies of at most `most` points. `done` is as for a Stage.
std::vector<Stages> groupings(std::span<const Pass> passes, int most, int done = 1) {
  if (passes.empty()) return {{}};
  std::vector<Stages> all;
  Stage first{.done = done};
  for (const Pass& pass : passes) {
    if (first.radix > 1 && pass.radix > 1 && first.radix * pass.radix > most) break;
    first.passes.push_back(pass);
    first.radix *= pass.radix;
    first.left = pass.left / passes.back().left;
    for (Stages& stages : groupings(passes.subspan(first.passes.size()), most, done * first.radix)) {
      stages.insert(stages.begin(), first);
      all.push_back(stages);
    }
  }
  return all;
}

/// None if a butterfly fits neither a lane nor the last stage.
std::vector<Schedule> with_shared_prime(Schedule schedule) {
  const auto is_held = [&](const Stage& stage) {
    return stage.radix <= max_held_radix(schedule.point_bytes);
  };
  Stages& stages = schedule.stages;
  if (std::ranges::all_of(stages, is_held)) return {schedule};
  const bool is_last_alone =
      stages.size() > 1 && stages.back().passes.size() == 1 && schedule.part == Part::whole;
  if (!is_last_alone || !std::all_of(stages.begin(), stages.end() - 1, is_held)) return {};
  // A load of roots takes as long as two of legs, and the sums fill half the registers.
  std::vector<Schedule> all;
  for (const auto& [together, bin_pairs] : {std::pair(3, 4), std::pair(2, 6)}) {
    stages.back().together = together;
    stages.back().bin_pairs = bin_pairs;
    all.push_back(schedule);
  }
  return all;
}

/// With and without a copy at either end, where the butterflies' own runs of memory are short.
std::vector<Schedule> with_copies(const Schedule& schedule) {
  std::vector<Schedule> all{schedule};
  if (schedule.copies > 1 || schedule.part != Part::whole) return all;
  if (const Stage& first = schedule.stages.front(); schedule.sector_share(first, first.left) > 0.25) {
    Stages& stages = all.emplace_back(schedule).stages;
    stages.insert(stages.begin(), Stage{.left = schedule.length});
  }
  if (const Stage& last = schedule.stages.back();
      last.done <= warp_lanes / 2 && schedule.sector_share(last, last.done) > 0.15) {
    for (const Schedule& direct : std::vector(all))
      all.emplace_back(direct).stages.push_back(Stage{.done = schedule.length});
  }
  return all;
}

/// In every stage a lane loads as many points at once as its largest butterfly has.
void load_together(Schedule& schedule) {
  if (schedule.copies > 1) return;
  constexpr int copied_together = 4;
  int held = 128 / schedule.point_bytes;
  for (const Stage& stage : schedule.stages) held = std::max(held, stage.held_points());
  for (Stage& stage : schedule.stages) {
    const int most = stage.radix == 1 && stage.left == 1 ? copied_together : std::max(1, held / stage.radix);
    if (stage.bin_pairs == 0) stage.together = even_part(schedule.rounds(stage), most);
  }
}

/// Those with which the compiler spills nothing, and can load ahead.
int registers_for(const Schedule& schedule, const Stage& stage) {
  const int words = stage.held_points() * schedule.point_bytes / 4;
  if (schedule.copies > 1) return words * 5 / 4 + 88;
  if (stage.bin_pairs > 0) return words * 3 / 2 + 48;
  const bool holds_twiddles =
      stage.is_fused() || (schedule.point_bytes == sizeof(c128) && stage.radix <= max_butterfly);
  return words * (holds_twiddles ? 6 : 5) / 4 + 24;
}

int resident_teams(const Schedule& schedule, int registers, const Machine& machine) {
  constexpr int register_step = 8;
  // Each quarter of a multiprocessor has its own registers.
  const int warps = 4 * (512 / std::clamp(registers / register_step * register_step, 40, 256));
  const Index by_scratch = machine.multiprocessor_scratch_bytes /
                           (round_up(schedule.scratch_bytes(), scratch_unit_bytes) + reserved_team_bytes);
  // The smallest cards hold 16 teams and 1024 lanes.
  const int most_warps = machine.multiprocessor_scratch_bytes > 64 << 10 ? 48 : 32;
  return static_cast<int>(
      std::min<Index>({16, by_scratch, std::min(warps, most_warps) * warp_lanes / schedule.lanes}));
}

/// Those that share out some stage evenly, in a few rounds.
std::set<int> lane_counts(const Schedule& schedule) {
  constexpr int most_lanes = 768;
  std::set<int> counts;
  for (const Stage& stage : schedule.stages) {
    for (int rounds = 1; rounds <= 4; ++rounds) {
      const int lanes = round_up(ceil_div(schedule.items(stage), rounds), warp_lanes);
      if (lanes > warp_lanes && lanes <= most_lanes) counts.insert(lanes);
    }
  }
  return counts;
}

/// Adds `schedule` to `all`, with each team that is worth a look.
void add_teams(Schedule schedule, const Machine& machine, std::vector<Schedule>& all) {
  constexpr int least_team_bytes = 6 << 10;
  constexpr int most_team_bytes = 48 << 10;
  constexpr int large_team_bytes = 32 << 10;
  const int line_bytes = schedule.length * schedule.point_bytes;
  int registers = 0;
  for (const Stage& stage : schedule.stages) registers = std::max(registers, registers_for(schedule, stage));
  std::vector<int> budgets{registers};
  // The tables of a convolution may gain more from the cache than from the last teams.
  if (schedule.copies > 1) budgets.push_back(registers * 3 / 2 + 4);
  for (int lines = ceil_div(least_team_bytes, line_bytes);
       lines == 1 || lines * line_bytes <= most_team_bytes; lines += 1 + lines / 24) {
    schedule.lines = lines;
    schedule.reads_ahead_late =
        schedule.copies == 1 && schedule.part == Part::whole && line_bytes > large_team_bytes;
    for (const int lanes : lane_counts(schedule)) {
      schedule.lanes = lanes;
      load_together(schedule);
      for (const int budget : budgets) {
        schedule.teams = resident_teams(schedule, budget, machine);
        if (schedule.teams > 0) all.push_back(schedule);
      }
    }
  }
}

std::vector<Schedule> candidates(const FftPlan& plan, Part part, int point_bytes, const Machine& machine) {
  const std::vector<Pass> both = passes_of(plan);
  std::span<const Pass> passes = both;
  if (part == Part::columns) passes = passes.first(plan.parts[0].radices.count);
  if (part == Part::rows) passes = passes.last(plan.parts[1].radices.count);
  const int length = passes.front().radix * passes.front().left / passes.back().left;
  const bool is_convolution = plan.method == FftMethod::bluestein;
  Schedule schedule{.part = part,
                    .matrix_lines = part == Part::whole ? 1 : static_cast<int>(plan.length) / length,
                    .length = length,
                    .point_bytes = point_bytes,
                    .copies = is_convolution ? 2 : 1};
  const int most_fused = is_convolution ? 0 : point_bytes == sizeof(c64) ? 36 : 25;
  std::vector<Schedule> all;
  for (const Stages& stages : groupings(passes, most_fused)) {
    // The rows of a matrix are read along and written across, which takes an exchange.
    if (part == Part::rows && stages.size() == 1) continue;
    schedule.stages = stages;
    for (const Schedule& shared : with_shared_prime(schedule)) {
      for (const Schedule& copied : with_copies(shared)) add_teams(copied, machine, all);
    }
  }
  return all;
}

}  // namespace

bool may_be_compiled(const FftPlan& plan) {
  if (plan.method == FftMethod::bluestein) return 2 * plan.length > plan.parts[0].length;
  if (plan.method == FftMethod::mixed) return plan.length > 1;
  // A long power of two has a compile-time form.
  constexpr Index longest = 1 << 15;
  return plan.method == FftMethod::four_step && plan.length < longest &&
         !std::has_single_bit(static_cast<std::uint64_t>(plan.length)) &&
         std::ranges::all_of(plan.parts, is_direct);
}

std::vector<Part> parts_of(const FftPlan& plan, int point_bytes, const Machine& machine) {
  if (plan.method != FftMethod::four_step || plan.length * point_bytes <= machine.large_scratch_bytes)
    return {Part::whole};
  return {Part::columns, Part::rows};
}

std::optional<Schedule> schedule_for(const FftPlan& plan, Part part, int point_bytes,
                                     const Machine& machine) {
  if (!may_be_compiled(plan)) return {};
  const std::vector<Schedule> all = candidates(plan, part, point_bytes, machine);
  if (all.empty()) return {};
  Schedule best =
      std::ranges::min(all, {}, [&](const Schedule& schedule) { return cost_of(schedule, machine); });
  lay_out_scratch(best, machine);
  return best;
}

}  // namespace crunch::detail::compiled
