#include "engine/job/schedule.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include "crunch/core/error.hpp"
#include "engine/graph/needed_regions.hpp"
#include "engine/ops/fusing/fusing.hpp"
#include "engine/stream/budget.hpp"

namespace crunch::job {
namespace {

/// For each value, the parts of it that passes read.
using ReadParts = std::map<graph::ValueId, std::vector<Region>>;

/// The least region of the grid of `pass` that yields all that `later` passes read.
Region needed_region(const graph::Pass& pass, const ReadParts& later) {
  Region all = pass.grid.region();
  Shape first = all.count;
  Shape end(first.size());
  bool is_needed = false;
  for (std::size_t w = 0; w < pass.writes.size(); ++w) {
    if (!later.contains(pass.writes[w])) continue;
    is_needed = true;
    const std::vector<graph::Tie>& ties = pass.grid.results[w].ties;
    for (const Region& part : later.at(pass.writes[w])) {
      for (std::size_t axis = 0; axis < ties.size(); ++axis) {
        if (ties[axis].axis == graph::untied) continue;
        first[ties[axis].axis] = std::min(first[ties[axis].axis], part.start[axis]);
        end[ties[axis].axis] = std::max(end[ties[axis].axis], part.start[axis] + part.count[axis]);
      }
    }
  }
  for (int axis = 0; axis < pass.grid.summed_axis() && is_needed; ++axis) {
    all.start[axis] = first[axis];
    all.count[axis] = std::max<Index>(end[axis] - first[axis], 0);
  }
  if (!is_needed) all.count[0] = 0;
  return all;
}

/// The bytes that the calls take and yield for the first of so many `shards`, if those cut the grids of the
/// outputs along these `axes`.
double shard_work(const graph::Graph& graph, const std::map<graph::CallId, int>& axes, Index shards) {
  std::map<graph::CallId, Region> shard;
  for (const auto& [call, axis] : axes)
    shard[call] = ranks::share_along(graph.calls()[call].node->grid().region(), axis, {0, shards});
  const std::vector<Region> regions = graph::needed_regions(graph, shard);
  double bytes = 0;
  for (std::size_t call = 0; call < regions.size(); ++call) {
    if (regions[call].size() == 0) continue;
    const graph::Grid& grid = graph.calls()[call].node->grid();
    for (const auto* arrays : {&grid.operands, &grid.results}) {
      for (const graph::Binding& array : *arrays)
        bytes += static_cast<double>(array.bytes(regions[call].count));
    }
  }
  return bytes;
}

/// Of the `common` axes, those that need no further pass if there are any, and of these the ones that leave
/// a shard about the least work.
std::vector<std::size_t> axes_worth_sharding(const graph::Graph& graph, const graph::CommonAxes& common,
                                             Index shards) {
  constexpr double tolerance = 1.5;
  const Shape& batch = common.pass.grid.batch;
  const auto is_cheap = [&](std::size_t axis) {
    return common.needs_no_further_pass[axis] && batch[axis] > 1;
  };
  const auto all = std::views::iota(std::size_t{0}, batch.size());
  const bool has_cheap_axis = std::ranges::any_of(all, is_cheap);
  std::map<std::size_t, double> work;
  for (const std::size_t axis : all) {
    if (!has_cheap_axis || is_cheap(axis)) work[axis] = shard_work(graph, common.of_calls[axis], shards);
  }
  const double least = std::ranges::min(std::views::values(work));
  std::vector<std::size_t> axes;
  for (const auto& [axis, bytes] : work) {
    if (bytes <= tolerance * least) axes.push_back(axis);
  }
  return axes;
}

/// For the call of each output, the axis of its grid that shards cut. It follows from the graph and the
/// inputs' chunks alone, so that shards fit together whatever memory each of them had. Empty if the job is a
/// single item.
std::map<graph::CallId, int> shard_axes(const Schedule& schedule, const Inputs& inputs, Index shards) {
  const graph::Graph& graph = schedule.graph;
  const graph::CommonAxes common = graph::common_axes(graph);
  const Shape& batch = common.pass.grid.batch;
  if (batch.empty()) {
    // Shard 0 computes that item, and the others write arrays whose first axis is empty.
    const auto is_part_of_item = [&](const graph::Output& output) {
      return graph.origin(output.value) == graph.origin(graph.outputs()[0].value) &&
             !graph.value(output.value).shape.empty();
    };
    if (std::ranges::all_of(graph.outputs(), is_part_of_item)) return {};
    throw InputError("--shard needs an axis that all results have in common, and that can be cut");
  }
  const Shape all_grain = grain_of(schedule, common.pass, inputs);
  const std::vector<std::size_t> candidates = axes_worth_sharding(graph, common, shards);
  Shape extents;
  Shape grain;
  for (const std::size_t axis : candidates) {
    extents.push_back(batch[axis]);
    grain.push_back(all_grain[axis]);
  }
  return common.of_calls[candidates[ranks::axis_to_share(extents, grain, shards)]];
}

/// The region of a `pass` that writes outputs which `shard` computes.
Region shard_region(const graph::Graph& graph, const graph::Pass& pass, const graph::Cutting& cutting,
                    ranks::Share shard) {
  if (cutting.shard_axes.empty()) {
    // The single item is the first shard's, even if it is taken in stages.
    Region region = pass.grid.region();
    if (shard.index > 0) region.count.back() = 0;
    return region;
  }
  const graph::CallId call = graph.origin(pass.writes[0]).value();
  const graph::Step& step = *std::ranges::find(pass.steps, std::optional(call), &graph::Step::call);
  return ranks::share_along(pass.grid.region(), step.place.ties[cutting.shard_axes.at(call)].axis, shard);
}

/// The same `axes` of the outputs of `graph`, as axes of the calls of its `staged` form.
std::map<graph::CallId, int> staged_axes(const std::map<graph::CallId, int>& axes, const graph::Graph& graph,
                                         const graph::Graph& staged) {
  std::map<graph::CallId, int> found;
  for (std::size_t i = 0; i < graph.outputs().size() && !axes.empty(); ++i) {
    const graph::CallId before = graph.origin(graph.outputs()[i].value).value();
    const graph::CallId after = staged.origin(staged.outputs()[i].value).value();
    found[after] = axes.at(before);
    if (graph.calls()[before].node == staged.calls()[after].node) continue;
    const std::vector<graph::Tie>& ties = graph.calls()[before].node->grid().results[0].ties;
    const auto axis = std::ranges::find(ties, axes.at(before), &graph::Tie::axis) - ties.begin();
    found[after] = staged.calls()[after].node->grid().results[0].ties[axis].axis;
  }
  return found;
}

void narrow_to_shard(Schedule& schedule, const graph::Cutting& cutting, ranks::Share shard) {
  ReadParts later;
  for (std::size_t p = schedule.passes.size(); p-- > 0;) {
    const graph::Pass& pass = schedule.passes[p];
    schedule.regions[p] = schedule.graph.is_output(pass.writes[0])
                              ? shard_region(schedule.graph, pass, cutting, shard)
                              : needed_region(pass, later);
    for (std::size_t r = 0; r < pass.reads.size() && schedule.regions[p].size() > 0; ++r)
      later[pass.reads[r]].push_back(pass.grid.operands[r].part(schedule.regions[p]));
  }
}

}  // namespace

Schedule::Write Schedule::write_of(graph::ValueId value) const {
  const auto found = writers.find(value);
  if (found == writers.end()) throw std::logic_error("no pass writes " + graph.value(value).name);
  const auto [pass, number] = found->second;
  return {pass, passes[pass].grid.results[number]};
}

Region Schedule::held(graph::ValueId value) const {
  const Write write = write_of(value);
  return write.binding.part(regions[write.pass]);
}

std::optional<std::size_t> Schedule::input_of(graph::ValueId value) const {
  if (graph.origin(value)) return std::nullopt;
  return std::ranges::find(graph.inputs(), value) - graph.inputs().begin();
}

bool Schedule::has_outcomes() const {
  return std::ranges::any_of(graph.calls(),
                             [](const graph::Call& call) { return call.node->grid().outcomes.has_value(); });
}

Shape grain_of(const Schedule& schedule, const graph::Pass& pass, const Inputs& inputs) {
  std::vector<stream::Parts> reads;
  for (const graph::ValueId value : pass.reads) {
    const auto input = schedule.input_of(value);
    reads.push_back(input ? inputs.streamed()[*input].parts() : stream::Parts{});
  }
  return stream::grid_grain(pass.grid, reads);
}

std::vector<Index> Schedule::pass_numbers() const {
  const auto bytes_of = [&](graph::ValueId id) {
    return element_count(graph.value(id).shape) * graph.value(id).type.bytes();
  };
  Index largest = 0;
  for (const graph::ValueId input : graph.inputs()) largest = std::max(largest, bytes_of(input));
  std::vector<Index> numbers;
  std::set<graph::ValueId> seen;
  for (const graph::Pass& pass : passes) {
    const bool is_new = std::ranges::any_of(
        pass.reads, [&](graph::ValueId id) { return seen.contains(id) && bytes_of(id) > largest / 4; });
    if (is_new) seen.clear();
    numbers.push_back(numbers.empty() ? 1 : numbers.back() + (is_new ? 1 : 0));
    seen.insert(pass.reads.begin(), pass.reads.end());
    seen.insert(pass.writes.begin(), pass.writes.end());
  }
  return numbers;
}

std::string Schedule::signature() const {
  std::string text;
  for (const graph::Pass& pass : passes) {
    text += to_string({pass.writes.begin(), pass.writes.end()}) +
            to_string({pass.reads.begin(), pass.reads.end()}) + to_string(pass.grid.region().count);
    for (const graph::Binding& result : pass.grid.results) {
      for (const graph::Tie& tie : result.ties) text += " " + std::to_string(tie.axis);
    }
  }
  return text;
}

Schedule schedule_of(const Task& task, const Inputs& inputs, const JobOptions& options, ranks::Share rank) {
  const std::string name = task.writes_group ? options.output.group() : options.output.address.path;
  Schedule schedule{ops::fused(task.graph), task.program, name, task.writes_group};
  graph::Cutting cutting{options.memory};
  if (options.shard) cutting.shard_axes = shard_axes(schedule, inputs, options.shard->count);
  if (auto staged = schedule.graph.staged(options.memory)) {
    cutting.shard_axes = staged_axes(cutting.shard_axes, schedule.graph, *staged);
    schedule.graph = std::move(*staged);
  }
  schedule.passes = graph::cut_into_passes(schedule.graph, cutting);
  for (std::size_t p = 0; p < schedule.passes.size(); ++p) {
    const graph::Pass& pass = schedule.passes[p];
    schedule.regions.push_back(pass.grid.region());
    for (std::size_t w = 0; w < pass.writes.size(); ++w) schedule.writers[pass.writes[w]] = {p, w};
  }
  if (options.shard) narrow_to_shard(schedule, cutting, *options.shard);
  for (std::size_t p = 0; p < schedule.passes.size(); ++p) {
    schedule.shares.push_back(
        ranks::share_of(schedule.regions[p], grain_of(schedule, schedule.passes[p], inputs), rank));
  }
  return schedule;
}

}  // namespace crunch::job
