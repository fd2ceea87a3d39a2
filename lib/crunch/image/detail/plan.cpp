#include "crunch/image/detail/plan.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "crunch/core/error.hpp"
#include "crunch/image/detail/stages.hpp"
#include "crunch/image/detail/strips.hpp"

namespace crunch::detail {
namespace {

/// Joins the neighbouring axes that aren't filtered, and takes the channels off the end.
void merge_axes(const Shape& input, const Shape& output, const NeighbourhoodOptions& options,
                TilePlan& plan) {
  const Shape window = options.window();
  const Index first_channel = first_channel_axis(input, output, options);
  plan.channels = static_cast<int>(element_count({input.begin() + first_channel, input.end()}));
  for (int axis = 0; axis < first_channel; ++axis) {
    if (options.filters(axis) || input[axis] != output[axis]) {
      plan.axes.push_back({axis, axis + 1, true, input[axis], output[axis], window[axis],
                           options.before[axis], options.edges[axis]});
      continue;
    }
    if (plan.axes.empty() || plan.axes.back().is_filtered) plan.axes.push_back({.begin = axis});
    plan.axes.back().end = axis + 1;
    plan.axes.back().outputs = plan.axes.back().extent *= input[axis];
  }
  if (plan.axes.empty()) plan.axes.emplace_back();
  if (plan.axes.size() > max_tile_axes) throw InputError("a filter takes at most nine axes");
  if (plan.axes.back().edge == Edge::wrap &&
      plan.axes.back().extent * plan.channels > std::numeric_limits<int>::max())
    throw InputError("a row that wraps has fewer than 2^31 elements");
}

/// The offset in a box of a `place` in the window.
Index box_offset(const TilePlan& plan, Index place) {
  Index offset = 0;
  Index stride = plan.channels;
  for (auto axis = plan.axes.rbegin(); axis != plan.axes.rend(); ++axis) {
    offset += place % axis->window * stride;
    place /= axis->window;
    stride *= axis->box();
  }
  return offset;
}

/// The box is buffer 0. The stages go back and forth between that and buffer 1, unless one still needs the
/// box.
int buffer_after(const Stages& stages, Index stage) {
  return stage >= 0 && stages.list[stage].from_box > 0 ? 2 : static_cast<int>((stage + 1) % 2);
}

/// The words of each buffer. A pass rounds its count up, and then reads and writes beyond the box.
std::array<Index, 3> buffer_words(const TilePlan& plan, const Stages& stages) {
  Index needed = plan.rows() * plan.pitch();
  std::array<Index, 3> words{needed + pass_grain};
  for (Index i = 0; i < std::ssize(stages.list); ++i) {
    const Index reach = box_offset(plan, stages.list[i].reach);
    const Index run = run_of(stages.method) * box_offset(plan, stages.list[i].step);
    needed -= reach;
    const Index written = run > 0 ? round_up(needed, run) + pass_grain / 8 : round_up(needed, pass_grain);
    Index& from = words[buffer_after(stages, i - 1)];
    Index& to = words[buffer_after(stages, i)];
    from = std::max(from, written + reach);
    to = std::max(to, written);
  }
  for (Index& count : words) count = round_up(count, 16);
  return words;
}

Index work_bytes(const TilePlan& plan, const Stages& stages) {
  if (stages.method != TileMethod::sliding_ranks) return 0;
  return plan.rows() * plan.pitch() / box_offset(plan, stages.list[0].step) *
         sliding_bytes(plan.type.bytes());
}

Index tile_scratch_bytes(const TilePlan& plan, const Stages& stages) {
  const std::array<Index, 3> words = buffer_words(plan, stages);
  return (words[0] + words[1] + words[2]) * plan.type.bytes() + plan.rows() * Index{sizeof(RowPlace)} +
         plan.pitch() * Index{sizeof(int)} + work_bytes(plan, stages) + Index{3} * Scratch::alignment;
}

Index tile_outputs(const TilePlan& plan) {
  Index outputs = plan.channels;
  for (const PlanAxis& axis : plan.axes) outputs *= axis.tile;
  return outputs;
}

/// The share of outputs in a box. Each row counts for some more words, since long ones move faster.
double tile_yield(const TilePlan& plan) {
  const Index row_cost = plan.machine.is_cpu ? 128 : 12;
  return static_cast<double>(tile_outputs(plan)) /
         static_cast<double>(plan.rows() * (plan.pitch() + row_cost));
}

/// Doubles the tile along the axis where that pays most, for as long as several teams fit a multiprocessor or
/// the box fits a core's cache. Returns false if not even the smallest box fits.
bool choose_tile(const Stages& stages, TilePlan& plan) {
  constexpr Index sector_words = 8;
  constexpr Index least_outputs = 2048;
  const Index most = plan.machine.is_cpu ? plan.machine.scratch_bytes : plan.machine.large_scratch_bytes;
  // The first of two passes computes the margin of the second.
  const bool is_costly = stages.method == TileMethod::run_sums && stages.list.size() > 1;
  const Index wanted = std::min<Index>(most, plan.machine.is_cpu ? 96 << 10
                                             : is_costly         ? 110 << 10
                                                                 : 55 << 10);
  plan.axes.back().tile = std::min(plan.axes.back().outputs, ceil_div(sector_words, plan.channels));
  if (tile_scratch_bytes(plan, stages) > most) return false;
  while (true) {
    PlanAxis* best = nullptr;
    double best_yield = 0;
    // A box that is mostly margin may grow further: on a CPU into the second cache, and at worst to the
    // limit.
    const double share =
        static_cast<double>(tile_outputs(plan)) / static_cast<double>(plan.rows() * plan.pitch());
    const Index limit = tile_outputs(plan) < least_outputs || share < 0.25 ? most
                        : plan.machine.is_cpu && share < 0.6               ? std::min(most, 6 * wanted)
                                                                           : wanted;
    for (PlanAxis& axis : plan.axes) {
      if (axis.tile >= axis.outputs) continue;
      const Index before = std::exchange(axis.tile, std::min(2 * axis.tile, axis.outputs));
      if (tile_yield(plan) >= best_yield && tile_scratch_bytes(plan, stages) <= limit) {
        best = &axis;
        best_yield = tile_yield(plan);
      }
      axis.tile = before;
    }
    if (best == nullptr) break;
    best->tile = std::min(2 * best->tile, best->outputs);
  }
  for (PlanAxis& axis : plan.axes)
    axis.tile = std::min(axis.tile, round_up(even_part(axis.outputs, axis.tile), sector_words));
  return true;
}

/// Whether the stages are whole short lines, first down the columns and then along rows that keep a warp
/// busy.
bool suits_strips(const Stages& stages, const TilePlan& plan) {
  if (stages.method != TileMethod::run_sums || stages.list.size() != 2 || plan.axes.size() < 2) return false;
  const auto is_line = [](const Stage& stage, const PlanAxis& axis, Index step) {
    return stage.step == step && std::ssize(stage.terms) == axis.window && axis.window <= max_strip_terms &&
           stage.reach == (axis.window - 1) * step;
  };
  const PlanAxis& columns = plan.axes.back();
  return plan.channels == 1 && columns.outputs >= warp_lanes &&
         is_line(stages.list[0], plan.axes.rbegin()[1], columns.window) &&
         is_line(stages.list[1], columns, 1) && plan.rows() == plan.axes.rbegin()[1].window;
}

/// The width that leaves the fewest lanes of a multiprocessor idle. Strips are long, unless there would be
/// too few to fill a GPU.
void choose_strip(TilePlan& plan) {
  PlanAxis& columns = plan.axes.back();
  PlanAxis& rows = plan.axes.rbegin()[1];
  const Index terms = std::max(rows.window, columns.window);
  const Index resident_lanes = 65536 / strip_registers(terms) / 128 * 128;
  double best = 0;
  for (Index lanes = 2 * Index{warp_lanes}; lanes <= strip_lanes(terms); lanes += warp_lanes) {
    const Index width = (lanes - columns.window + 1) / strip_run * strip_run;
    const Index resident_teams = resident_lanes / lanes;
    const double rate =
        static_cast<double>(resident_teams) / static_cast<double>(ceil_div(columns.outputs, width));
    if (rate <= best) continue;
    best = rate;
    columns.tile = std::min(width, columns.outputs);
  }
  constexpr Index wanted_teams = 2048;
  Index all_rows = ceil_div(columns.outputs, columns.tile);
  for (std::size_t i = 0; i + 1 < plan.axes.size(); ++i) all_rows *= plan.axes[i].outputs;
  rows.tile = even_part(rows.outputs, std::clamp<Index>(all_rows / wanted_teams, 32, 384));
}

void add_passes(const Stages& stages, const NeighbourhoodOptions& options, TilePlan& plan) {
  const std::array<Index, 3> words = buffer_words(plan, stages);
  const std::array<Index, 3> starts{0, words[0], words[0] + words[1]};
  Index count = plan.rows() * plan.pitch();
  for (Index i = 0; i < std::ssize(stages.list); ++i) {
    const Stage& stage = stages.list[i];
    const int singles = static_cast<int>(stage.terms.size()) - stage.pairs;
    count -= box_offset(plan, stage.reach);
    plan.passes.push_back({.to = static_cast<int>(starts[buffer_after(stages, i)]),
                           .count = static_cast<int>(count),
                           .first_term = static_cast<int>(plan.terms.size()),
                           .singles = singles,
                           .pairs = stage.pairs,
                           .rank = static_cast<int>(options.rank),
                           .truncates = options.truncates,
                           .sign = stage.sign,
                           .divisor = stage.divisor,
                           .step = Divisor(std::max(1, static_cast<int>(box_offset(plan, stage.step))))});
    for (Index t = 0; t < std::ssize(stage.terms); ++t) {
      const Index from =
          t >= std::ssize(stage.terms) - stage.from_box ? 0 : starts[buffer_after(stages, i - 1)];
      Term& term = plan.terms.emplace_back(stage.terms[t]);
      term.offset = static_cast<int>(from + box_offset(plan, term.offset));
      if (t >= singles) term.second = static_cast<int>(from + box_offset(plan, term.second));
    }
  }
  if (plan.is_direct || plan.method == TileMethod::strip_sums) return;
  ScratchLayout layout;
  plan.slots = {layout.add<std::byte>((starts[2] + words[2]) * plan.type.bytes()),
                layout.add<RowPlace>(plan.rows()), layout.add<int>(plan.pitch()),
                layout.add<std::byte>(work_bytes(plan, stages))};
  plan.scratch_bytes = layout.bytes();
}

}  // namespace

TilePlan plan_tiles(Type type, const Shape& input, const Shape& output, const NeighbourhoodOptions& options,
                    const Machine& machine) {
  TilePlan plan{type, machine, options.fill, options.statistic == Statistic::maximum};
  merge_axes(input, output, options, plan);
  Stages stages = stages_for(type, options, machine, false);
  if (suits_strips(stages, plan)) {
    stages.method = TileMethod::strip_sums;
    choose_strip(plan);
  } else {
    plan.is_direct = !choose_tile(stages, plan);
  }
  if (plan.is_direct) {
    stages = stages_for(type, options, machine, true);
    plan.axes.back().tile = std::min(plan.axes.back().outputs, Index{ceil_div(pass_grain, plan.channels)});
    if (stages.list.size() > 1 || plan.rows() * plan.pitch() > std::numeric_limits<int>::max() / 2)
      throw InputError("the footprint is too large");
  }
  plan.method = stages.method;
  add_passes(stages, options, plan);
  return plan;
}

}  // namespace crunch::detail
