#pragma once

// How a team of a compiled kernel shares out the passes. None of it changes a bit of the result.

#include <optional>

#include "crunch/fft/compiled/passes.hpp"

namespace crunch::detail::compiled {

/// The work between two barriers: lanes take butterflies from scratch, and put them back in place. The first
/// stage takes them from memory, and the last one puts them there. A stage without passes only copies, so
/// that short lines fill their sectors.
struct Stage {
  std::vector<Pass> passes{};
  /// As for a Pass, but within the Part.
  int radix = 1;
  int done = 1;
  int left = 1;
  /// From one leg to the next, in scratch.
  int stride = 1;
  /// The butterflies that a lane loads before it computes.
  int together = 1;
  /// Unless it is zero, the stage is one large prime, and a lane sums only so many pairs of each butterfly's
  /// bins.
  int bin_pairs = 0;

  [[nodiscard]] bool is_fused() const {
    return std::ranges::any_of(passes,
                               [&](const Pass& pass) { return pass.radix > 1 && pass.radix < radix; });
  }
  /// In a lane's registers, for one item.
  [[nodiscard]] int held_points() const { return bin_pairs > 0 ? 2 * together * bin_pairs : radix; }
  [[nodiscard]] int lanes_per_butterfly() const {
    return bin_pairs > 0 ? ceil_div(radix / 2 + 1, bin_pairs) : 1;
  }
};

/// One of the butterflies of a stage. `I` is an int, or an Integer of a kernel.
template <class I>
struct Item {
  I line;
  Digits<I> digits;
  /// Of its first leg, in scratch.
  I place{};
};

/// What a kernel does. A four-step transform whose line outgrows scratch takes two kernels, which see it as a
/// matrix: one for its columns, and one for its rows.
enum class Part { whole, columns, rows };

struct Schedule {
  Part part = Part::whole;
  /// For a part, its lines in one matrix.
  int matrix_lines = 1;
  /// For Bluestein's method, that of a convolution.
  int length = 0;
  int point_bytes = 0;
  /// Bluestein's method goes through the stages and back, with two copies of each line.
  int copies = 1;
  std::vector<Stage> stages{};
  int lines = 1;
  int lanes = warp_lanes;
  /// Those that a multiprocessor should hold.
  int teams = 1;
  int line_pitch = length;
  /// Whether a team reads ahead only once its own lines are in, for teams that are still to start. Few large
  /// teams would otherwise all load at once, and leave the memory idle while they compute.
  bool reads_ahead_late = false;

  [[nodiscard]] int scratch_bytes() const { return copies * lines * line_pitch * point_bytes; }
  [[nodiscard]] int matrix_teams() const { return ceil_div(matrix_lines, lines); }
  /// For so many lines of the whole transform.
  [[nodiscard]] Index teams_for(Index count) const {
    return part == Part::whole ? ceil_div(count, lines) : count * matrix_teams();
  }
  [[nodiscard]] int butterflies(const Stage& stage) const { return lines * length / stage.radix; }
  /// The pieces of work that lanes take.
  [[nodiscard]] int items(const Stage& stage) const {
    return stage.bin_pairs > 0 ? ceil_div(butterflies(stage), stage.together) * stage.lanes_per_butterfly()
                               : butterflies(stage);
  }
  [[nodiscard]] int rounds(const Stage& stage) const { return ceil_div(items(stage), lanes); }

  /// How much a sector counts in the `run` of points that neighbouring lanes read or write. It is nothing if
  /// they only copy, and less if the runs are aligned.
  [[nodiscard]] double sector_share(const Stage& stage, int run) const {
    if (stage.radix == 1 || stage.bin_pairs > 0) return 0;
    return (run * point_bytes % sector_bytes == 0 ? 0.4 : 1.0) * sector_bytes / (run * point_bytes);
  }

  /// Whether neighbouring lanes take neighbouring lines in that stage, since those lie side by side in
  /// memory.
  [[nodiscard]] bool walks_across(int number) const {
    return part == Part::columns || (part == Part::rows && number > 0);
  }

  /// Otherwise neighbouring butterflies have neighbouring points in the first stage, and neighbouring bins in
  /// the others. So memory is read and written in runs, and in between neighbouring lanes share their
  /// twiddles.
  template <class I>
  [[nodiscard]] Item<I> item(int number, const I& index) const {
    const Stage& own = stages[number];
    Item<I> item{};
    if (walks_across(number)) {
      item = {index % lines, {index / lines % own.done, index / lines / own.done}};
    } else if (number == 0) {
      item = {index / own.left, {0, index % own.left}};
    } else {
      item = {index / own.done % lines, {index % own.done, index / own.done / lines}};
    }
    item.place = item.line * line_pitch;
    for (int other = 0; other < std::ssize(stages); ++other) {
      const Stage& stage = stages[other];
      if (other == number || stage.radix == 1) continue;
      const I digits = other < number ? item.digits.bin / stage.done : item.digits.point / stage.left;
      item.place = item.place + digits % stage.radix * stage.stride;
    }
    return item;
  }
};

/// What a multiprocessor keeps of its scratch for each team.
inline constexpr int reserved_team_bytes = 1024;
/// It rounds the rest up to this.
inline constexpr int scratch_unit_bytes = 128;

/// A multiprocessor's cache gets the scratch that its teams leave, in steps of this.
inline constexpr Index cache_step_bytes = 32 << 10;

/// What the teams leave. It is negative if they don't fit.
[[nodiscard]] inline Index spare_scratch_bytes(const Schedule& schedule, const Machine& machine) {
  return machine.multiprocessor_scratch_bytes -
         Index{schedule.teams} *
             (round_up(schedule.scratch_bytes(), scratch_unit_bytes) + reserved_team_bytes);
}

/// The logarithm of the expected time, but for a constant.
[[nodiscard]] double cost_of(const Schedule& schedule, const Machine& machine);

/// Sets the strides and the pitch of the lines, with the padding that spares most bank conflicts and leaves
/// room for all the teams.
void lay_out_scratch(Schedule& schedule, const Machine& machine);

/// A quick test, which `schedule_for` may still overrule.
[[nodiscard]] bool may_be_compiled(const FftPlan& plan);

/// The kernels that the plan takes, in order.
[[nodiscard]] std::vector<Part> parts_of(const FftPlan& plan, int point_bytes, const Machine& machine);

/// Nothing if the plan has no compiled kernel on this machine.
[[nodiscard]] std::optional<Schedule> schedule_for(const FftPlan& plan, Part part, int point_bytes,
                                                   const Machine& machine);

}  // namespace crunch::detail::compiled
