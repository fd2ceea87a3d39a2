#include "engine/job/schedule.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include "crunch/core/error.hpp"
#include "engine/stream/budget.hpp"

namespace crunch::job {
namespace {

/// The least region of the grid of pass `p` that yields all that the regions of later passes read.
Region needed_region(const Schedule& schedule, std::size_t p) {
  const graph::Pass& pass = schedule.passes[p];
  Region all = pass.grid.region();
  Shape first = all.count;
  Shape end(first.size());
  bool is_needed = false;
  for (std::size_t later = p + 1; later < schedule.passes.size(); ++later) {
    const graph::Pass& reader = schedule.passes[later];
    for (std::size_t r = 0; r < reader.reads.size() && schedule.regions[later].size() > 0; ++r) {
      const auto written = std::ranges::find(pass.writes, reader.reads[r]);
      if (written == pass.writes.end()) continue;
      is_needed = true;
      const Region part = reader.grid.operands[r].part(schedule.regions[later]);
      const std::vector<graph::Tie>& ties = pass.grid.results[written - pass.writes.begin()].ties;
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
  const auto is_cheap = [&](std::size_t axis) {
    return common.needs_no_further_pass[axis] && batch[axis] > 1;
  };
  const auto all = std::views::iota(std::size_t{0}, batch.size());
  const bool has_cheap_axis = std::ranges::any_of(all, is_cheap);
  const Shape all_grain = grain_of(schedule, common.pass, inputs);
  std::vector<std::size_t> candidates;
  Shape extents;
  Shape grain;
  for (const std::size_t axis : all) {
    if (has_cheap_axis && !is_cheap(axis)) continue;
    candidates.push_back(axis);
    extents.push_back(batch[axis]);
    grain.push_back(all_grain[axis]);
  }
  return common.of_calls[candidates[ranks::axis_to_share(extents, grain, shards)]];
}

/// The region of pass `p` that `shard` computes. Those of the later passes must be known.
Region shard_region(const Schedule& schedule, std::size_t p, const graph::Cutting& cutting,
                    ranks::Share shard) {
  const graph::Pass& pass = schedule.passes[p];
  if (!schedule.graph.is_output(pass.writes[0])) return needed_region(schedule, p);
  if (cutting.shard_axes.empty()) return ranks::share_of(pass.grid.region(), {}, shard);
  const graph::CallId call = schedule.graph.origin(pass.writes[0]).value();
  const graph::Step& step = *std::ranges::find(pass.steps, std::optional(call), &graph::Step::call);
  return ranks::share_along(pass.grid.region(), step.place.ties[cutting.shard_axes.at(call)].axis, shard);
}

}  // namespace

Schedule::Write Schedule::write_of(graph::ValueId value) const {
  for (std::size_t p = 0; p < passes.size(); ++p) {
    const auto found = std::ranges::find(passes[p].writes, value);
    if (found != passes[p].writes.end()) return {p, passes[p].grid.results[found - passes[p].writes.begin()]};
  }
  throw std::logic_error("no pass writes " + graph.value(value).name);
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
  Schedule schedule{task.graph, task.program, name, task.writes_group};
  graph::Cutting cutting{options.memory};
  if (options.shard) cutting.shard_axes = shard_axes(schedule, inputs, options.shard->count);
  schedule.passes = graph::cut_into_passes(schedule.graph, cutting);
  schedule.regions.resize(schedule.passes.size());
  for (std::size_t p = schedule.passes.size(); p-- > 0;) {
    schedule.regions[p] =
        options.shard ? shard_region(schedule, p, cutting, *options.shard) : schedule.passes[p].grid.region();
  }
  for (std::size_t p = 0; p < schedule.passes.size(); ++p) {
    schedule.shares.push_back(
        ranks::share_of(schedule.regions[p], grain_of(schedule, schedule.passes[p], inputs), rank));
  }
  return schedule;
}

}  // namespace crunch::job
