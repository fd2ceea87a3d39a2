#include "crunch/job/schedule.hpp"

#include <algorithm>
#include <set>

#include "crunch/core/error.hpp"
#include "crunch/stream/budget.hpp"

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

/// The axis follows from the graph alone, so that shards fit together whatever memory each of them had.
void cut_program_shard(Schedule& schedule, ranks::Share shard, Index memory) {
  const graph::Graph& graph = schedule.graph;
  const std::vector<std::vector<int>> ways = graph::common_axes(graph);
  if (ways.empty())
    throw InputError("--shard needs an axis that all results have in common, and that can be cut");
  Shape extents;
  for (const std::vector<int>& way : ways)
    extents.push_back(graph.value(graph.outputs()[0].value).shape[way[0]]);
  extents.push_back(1);
  const Shape grain(extents.size(), 1);
  const Shape first = ranks::share_of(whole(extents), grain, {0, shard.count}).count;
  const std::size_t way = (std::ranges::mismatch(first, extents).in1 - first.begin()) % extents.size();
  const Region part = ranks::share_of(whole({extents[way], 1}), {1, 1}, shard);

  schedule.passes = graph::cut_into_passes(graph, {memory, ways[way]});
  schedule.regions.resize(schedule.passes.size());
  for (auto p = std::ssize(schedule.passes) - 1; p >= 0; --p) {
    const graph::Pass& pass = schedule.passes[p];
    const auto output = std::ranges::find(graph.outputs(), pass.writes[0], &graph::Output::value);
    schedule.regions[p] = output == graph.outputs().end() ? needed_region(schedule, p) : pass.grid.region();
    if (output == graph.outputs().end()) continue;
    const int axis = pass.grid.results[0].ties[ways[way][output - graph.outputs().begin()]].axis;
    schedule.regions[p].start.at(axis) = part.start[0];
    schedule.regions[p].count.at(axis) = part.count[0];
  }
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
  if (options.shard && !schedule.is_one_node()) {
    cut_program_shard(schedule, *options.shard, options.memory);
  } else {
    schedule.passes = graph::cut_into_passes(schedule.graph, {options.memory});
    for (const graph::Pass& pass : schedule.passes) {
      schedule.regions.push_back(ranks::share_of(pass.grid.region(), grain_of(schedule, pass, inputs),
                                                 options.shard.value_or(ranks::Share{})));
    }
  }
  for (std::size_t p = 0; p < schedule.passes.size(); ++p) {
    schedule.shares.push_back(
        ranks::share_of(schedule.regions[p], grain_of(schedule, schedule.passes[p], inputs), rank));
  }
  return schedule;
}

}  // namespace crunch::job
