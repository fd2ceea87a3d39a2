#include "crunch/fft/compiled/schedule.hpp"

#include <bit>
#include <cmath>
#include <numeric>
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

/// Lists the schedules that are worth a look, and prices them.
class Scheduler {
 public:
  Scheduler(const FftPlan& plan, Part part, int point_bytes, const Machine& machine)
      : passes_(passes_of(plan)),
        part_(part),
        is_convolution_(plan.method == FftMethod::bluestein),
        point_bytes_(point_bytes),
        machine_(machine) {
    if (part == Part::whole) return;
    const auto turn = passes_.begin() + plan.parts[0].radices.count;
    part == Part::columns ? passes_.erase(turn, passes_.end()) : passes_.erase(passes_.begin(), turn);
    matrix_lines_ = static_cast<int>(plan.length) / length();
  }

  [[nodiscard]] std::vector<Schedule> candidates() const {
    constexpr int most_fused_bytes = 400;
    std::vector<Schedule> all;
    for (const Stages& grouped :
         groupings(passes_, is_convolution_ ? 0 : std::min(36, most_fused_bytes / point_bytes_))) {
      for (const Stages& shared : with_shared_prime(grouped)) {
        // The rows of a matrix are read along and written across, which takes an exchange.
        if (part_ == Part::rows && shared.size() == 1) continue;
        for (const Stages& stages : with_copies(shared)) add_teams(stages, all);
      }
    }
    return all;
  }

  /// The logarithm of the time, but for a constant. The weights are rounded from a least-squares fit to an
  /// H200, over random schedules of a few hundred lengths.
  [[nodiscard]] double cost(const Schedule& schedule) const {
    const Stages& stages = schedule.stages;
    const double late_stages = std::max(0.0, static_cast<double>(stages.size()) - 2.5);
    double cost = cost_of_teams(schedule) + cost_of_memory(schedule) + 0.028 * late_stages * late_stages;
    for (const Stage& stage : stages) cost += cost_of_stage(schedule, stage);
    return cost;
  }

 private:
  /// Other teams hide a team's barriers, and what they leave of scratch is the cache that holds the twiddles.
  [[nodiscard]] double cost_of_teams(const Schedule& schedule) const {
    const double scratch_share = static_cast<double>(schedule.teams * unpadded_bytes(schedule)) /
                                 static_cast<double>(machine_.multiprocessor_scratch_bytes);
    const double per_warp = schedule.stages.back().bin_pairs > 0 ? 0.02 : 0.0044;
    return (schedule.teams == 1 ? 0.1 : 0) + per_warp * schedule.lanes / warp_lanes +
           schedule.copies * (0.08 / schedule.teams + 0.09 * std::pow(scratch_share, 4));
  }

  [[nodiscard]] double cost_of_memory(const Schedule& schedule) const {
    const Stage& first = schedule.stages.front();
    const Stage& last = schedule.stages.back();
    const double waits = 0.024 * ceil_div(items(schedule, first), schedule.lanes * first.together) +
                         (first.together > 1 && first.radix > 1 ? 0.044 : 0);
    if (part_ == Part::whole)
      return waits + 0.08 * sector_share(first, first.left) + 0.15 * sector_share(last, last.done);
    // Two teams write to each sector that the edge of their lines cuts.
    const bool cuts_sectors = std::gcd(schedule.lines, matrix_lines_) * point_bytes_ % sector_bytes != 0;
    const double missing_lines =
        static_cast<double>(schedule.matrix_teams() * schedule.lines) / matrix_lines_ - 1;
    return waits + (cuts_sectors ? 0.9 : 0.1) * sector_bytes / (schedule.lines * point_bytes_) +
           0.3 * missing_lines;
  }

  [[nodiscard]] double cost_of_stage(const Schedule& schedule, const Stage& stage) const {
    const int count = items(schedule, stage);
    const int rounds = ceil_div(count, schedule.lanes);
    const double per_point = instructions(stage) * schedule.copies;
    const double per_item = per_point * schedule.lines * schedule.length / count;
    const double idle_in_warps = static_cast<double>(round_up(count, warp_lanes)) / count - 1;
    // A team waits for its busiest lane.
    const double busiest =
        6.2 * rounds * per_item / (schedule.teams * schedule.lines * schedule.length * point_bytes_);
    const double later_rounds = stage.radix > 1 ? (rounds - 1) * (0.0025 + 2e-5 * per_item) : 0;
    return busiest + later_rounds + 0.002 * per_point * idle_in_warps +
           (is_fused(stage) && stage.left > 1 ? 0.04 : 0.01);
  }

  /// None if a butterfly fits neither a lane nor the last stage.
  [[nodiscard]] std::vector<Stages> with_shared_prime(Stages stages) const {
    const auto is_held = [&](const Stage& stage) { return stage.radix <= max_held_radix(point_bytes_); };
    if (std::ranges::all_of(stages, is_held)) return {stages};
    Stage& last = stages.back();
    if (!std::all_of(stages.begin(), stages.end() - 1, is_held) || stages.size() == 1 ||
        part_ != Part::whole || last.passes.size() > 1)
      return {};
    // A load of roots takes as long as two of legs, and the sums fill half the registers.
    std::vector<Stages> all;
    for (const auto& [together, bin_pairs] : {std::pair(3, 4), std::pair(2, 6)}) {
      last.together = together;
      last.bin_pairs = bin_pairs;
      all.push_back(stages);
    }
    return all;
  }

  /// With and without a copy at either end, where the butterflies' own runs of memory are short.
  [[nodiscard]] std::vector<Stages> with_copies(const Stages& stages) const {
    std::vector<Stages> all{stages};
    if (is_convolution_ || part_ != Part::whole) return all;
    if (sector_share(stages.front(), stages.front().left) > 0.25) {
      all.push_back(stages);
      all.back().insert(all.back().begin(), Stage{.left = length()});
    }
    if (stages.back().bin_pairs == 0 && sector_share(stages.back(), stages.back().done) > 0.15) {
      for (std::size_t i = 0, count = all.size(); i < count; ++i) {
        Stages copied = all[i];
        copied.push_back(Stage{.done = length()});
        all.push_back(copied);
      }
    }
    return all;
  }

  /// For each number of lines, the teams whose lanes share out some stage evenly.
  void add_teams(const Stages& stages, std::vector<Schedule>& all) const {
    constexpr int least_team_bytes = 6 << 10;
    constexpr int most_team_bytes = 48 << 10;
    constexpr int most_lanes = 768;
    const int line_bytes = length() * point_bytes_;
    int registers = 0;
    for (const Stage& stage : stages) registers = std::max(registers, registers_for(stage));
    for (int lines = ceil_div(least_team_bytes, line_bytes);
         lines == 1 || lines * line_bytes <= most_team_bytes; lines += 1 + lines / 24) {
      Schedule schedule{part_, matrix_lines_, length(), point_bytes_, is_convolution_ ? 2 : 1, stages, lines};
      std::set<int> lane_counts;
      for (const Stage& stage : stages) {
        for (int rounds = 1; rounds <= 4; ++rounds)
          lane_counts.insert(round_up(ceil_div(items(schedule, stage), rounds), warp_lanes));
      }
      for (const int lanes : lane_counts) {
        if (lanes < 2 * warp_lanes || lanes > most_lanes) continue;
        schedule.lanes = lanes;
        load_together(schedule);
        schedule.teams = resident_teams(schedule, registers);
        if (schedule.teams == 0) continue;
        all.push_back(schedule);
        // The tables of a convolution may gain more from the cache than from the last teams.
        schedule.teams = resident_teams(schedule, registers * 3 / 2 + 4);
        if (is_convolution_ && schedule.teams > 0) all.push_back(schedule);
      }
    }
  }

  /// A lane has as many points on their way from memory as its largest butterfly has, or more.
  void load_together(Schedule& schedule) const {
    const auto in_even_trips = [&](const Stage& stage, int most) {
      return even_part(ceil_div(items(schedule, stage), schedule.lanes), std::max(1, most));
    };
    Stage& first = schedule.stages.front();
    Stage& last = schedule.stages.back();
    int held = 128 / point_bytes_;
    for (const Stage& stage : schedule.stages) held = std::max(held, held_points(stage));
    if (!is_convolution_) first.together = in_even_trips(first, held / first.radix);
    if (last.radix == 1) last.together = in_even_trips(last, 4);
  }

  /// Those with which the compiler spills nothing, and can load ahead.
  [[nodiscard]] int registers_for(const Stage& stage) const {
    const int words = held_points(stage) * point_bytes_ / 4;
    if (is_convolution_) return words * 5 / 4 + 88;
    if (stage.bin_pairs > 0) return words * 3 / 2 + 48;
    const bool holds_twiddles =
        is_fused(stage) || (point_bytes_ == sizeof(c128) && stage.radix <= max_butterfly);
    return words * (holds_twiddles ? 6 : 5) / 4 + 24;
  }

  [[nodiscard]] int resident_teams(const Schedule& schedule, int registers) const {
    constexpr int register_step = 8;
    // Each quarter of a multiprocessor has its own registers.
    const int warps = 4 * (512 / std::clamp(registers / register_step * register_step, 40, 256));
    const Index by_scratch =
        machine_.multiprocessor_scratch_bytes / (unpadded_bytes(schedule) + reserved_team_bytes);
    // The smallest cards hold 16 teams and 1024 lanes.
    const int most_warps = machine_.multiprocessor_scratch_bytes > 64 << 10 ? 48 : 32;
    return static_cast<int>(
        std::min<Index>({16, by_scratch, std::min(warps, most_warps) * warp_lanes / schedule.lanes}));
  }

  [[nodiscard]] int length() const {
    return passes_.front().radix * passes_.front().left / passes_.back().left;
  }

  /// A sector as a share of the `run` of points that neighbouring lanes read or write, unless they only copy.
  [[nodiscard]] double sector_share(const Stage& stage, int run) const {
    if (stage.radix == 1 || stage.bin_pairs > 0) return 0;
    const int bytes = run * point_bytes_;
    return (bytes % sector_bytes == 0 ? 0.4 : 1.0) * sector_bytes / bytes;
  }

  static bool is_fused(const Stage& stage) {
    return std::ranges::any_of(stage.passes,
                               [&](const Pass& pass) { return pass.radix > 1 && pass.radix < stage.radix; });
  }

  static Index unpadded_bytes(const Schedule& schedule) {
    return Index{schedule.copies} * schedule.lines * schedule.length * schedule.point_bytes;
  }

  static int held_points(const Stage& stage) {
    return stage.bin_pairs > 0 ? 2 * stage.together * stage.bin_pairs : stage.radix;
  }

  /// The pieces of work that lanes take.
  static int items(const Schedule& schedule, const Stage& stage) {
    const int butterflies = schedule.butterflies(stage);
    return stage.bin_pairs > 0 ? ceil_div(butterflies, stage.together) * stage.lanes_per_butterfly()
                               : butterflies;
  }

  /// For each point.
  static double instructions(const Stage& stage) {
    if (stage.bin_pairs > 0) return 4.0 * stage.lanes_per_butterfly() * stage.bin_pairs;
    double count = 6;
    for (const Pass& pass : stage.passes) {
      if (pass.radix > 1)
        count += 5 + (smallest_factor(pass.radix) == pass.radix ? pass.radix + 3 : 3 * std::log2(pass.radix));
    }
    return count;
  }

  std::vector<Pass> passes_;
  Part part_;
  int matrix_lines_ = 1;
  bool is_convolution_;
  int point_bytes_;
  Machine machine_;
};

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
  const Scheduler scheduler(plan, part, point_bytes, machine);
  const std::vector<Schedule> candidates = scheduler.candidates();
  if (candidates.empty()) return {};
  Schedule best = std::ranges::min(candidates, {}, std::bind_front(&Scheduler::cost, &scheduler));
  lay_out_scratch(best, machine);
  return best;
}

}  // namespace crunch::detail::compiled
