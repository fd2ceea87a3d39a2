#include "engine/job/schedule.hpp"

#include <algorithm>
#include <bit>
#include <ranges>
#include <set>

#include "crunch/core/error.hpp"
#include "engine/graph/runs.hpp"
#include "engine/job/sharding.hpp"
#include "engine/ops/fusing/fusing.hpp"
#include "engine/ops/scans/nan_searches.hpp"
#include "engine/stream/budget.hpp"
#include "engine/stream/flow.hpp"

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
        if (ties[axis].runs() != nullptr) return all;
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

/// The region of a `pass` that writes outputs which `shard` computes.
Region shard_region(const graph::Graph& graph, const graph::Pass& pass, const graph::Cutting& cutting,
                    ranks::Share shard) {
  const graph::CallId call = graph.origin(pass.writes[0]).value();
  const int axis = cutting.shard_axes.at(call);
  if (axis < 0) {
    Region region = pass.grid.region();
    if (axis == graph::Cutting::in_first_shard && shard.index > 0) region.count.back() = 0;
    return region;
  }
  const graph::Step& step = *std::ranges::find(pass.steps, std::optional(call), &graph::Step::call);
  return ranks::share_along(pass.grid.region(), step.place.ties[axis].axis, shard);
}

/// The same `axes` of the outputs of `graph`, as axes of the calls of its `staged` form.
std::map<graph::CallId, int> staged_axes(const std::map<graph::CallId, int>& axes, const graph::Graph& graph,
                                         const graph::Graph& staged) {
  std::map<graph::CallId, int> found;
  for (std::size_t i = 0; i < graph.outputs().size() && !axes.empty(); ++i) {
    const graph::CallId before = graph.origin(graph.outputs()[i].value).value();
    const graph::CallId after = staged.origin(staged.outputs()[i].value).value();
    found[after] = axes.at(before);
    if (axes.at(before) < 0 || graph.calls()[before].node == staged.calls()[after].node) continue;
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

Shape grain_of(const graph::Graph& graph, const graph::Pass& pass, const Inputs& inputs) {
  std::vector<stream::Parts> reads;
  for (const graph::ValueId value : pass.reads) {
    const auto input = std::ranges::find(graph.inputs(), value) - graph.inputs().begin();
    reads.push_back(graph.origin(value) ? stream::Parts{} : inputs.streamed()[input].parts());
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
      for (const graph::Tie& tie : result.ties)
        text += " " + std::to_string(tie.axis) + (tie.runs() != nullptr ? tie.runs()->digest() : "");
    }
  }
  return text;
}

namespace {

Schedule schedule_within(Index memory, const Task& task, const Inputs& inputs, const JobOptions& options,
                         ranks::Share rank) {
  const std::string name = task.writes_group ? options.output.group() : options.output.address.path;
  Schedule schedule{options.shard ? graph::Graph{} : ops::fused(task.graph), task.program, name,
                    task.writes_group};
  graph::Cutting cutting{memory};
  if (options.shard) {
    Sharding sharding = sharding_of(task, inputs, options);
    schedule.graph = std::move(sharding.graph);
    schedule.shard_attributes = std::move(sharding.attributes);
    cutting.shard_axes = std::move(sharding.axes);
  }
  if (auto staged = schedule.graph.staged(memory)) {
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
        ranks::share_of(schedule.regions[p], grain_of(schedule.graph, schedule.passes[p], inputs), rank));
  }
  return schedule;
}

}  // namespace

Schedule schedule_of(const Task& given, const Inputs& inputs, const JobOptions& options, ranks::Share rank) {
  std::optional<Task> searching;
  if (auto graph = ops::searching_unwatched_samples(given.graph))
    searching.emplace(given).graph = std::move(*graph);
  const Task& task = searching ? *searching : given;
  Schedule schedule = schedule_within(options.memory, task, inputs, options, rank);
  // A GPU may have less than --memory. Asking it means waiting for its start, and ranks could get different
  // answers.
  constexpr Index surely_free_bytes = 128 << 20;
  Index least_bytes = 0;
  for (const graph::Pass& pass : schedule.passes)
    least_bytes = std::max(least_bytes, pass.slab_bytes(pass.grid.smallest_tile()));
  if (!stream::Device::is_gpu() || rank.count > 1 || least_bytes <= surely_free_bytes) return schedule;
  sys::ThreadPool pool(1);
  const stream::Device device(pool);
  // It is rounded down so that a resumed run most likely gets the same passes.
  const auto usable =
      static_cast<Index>(std::bit_floor(static_cast<std::size_t>(stream::usable_device_bytes())));
  if (usable >= options.memory || 2 * least_bytes <= usable) return schedule;
  return schedule_within(usable, task, inputs, options, rank);
}

}  // namespace crunch::job
