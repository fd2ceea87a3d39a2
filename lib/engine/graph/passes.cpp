// Once it is chosen what to keep, each output and each kept value has a draft of its pass. Those that read
// the same data, and don't wait for each other, are joined here.

#include "engine/graph/passes.hpp"

#include <algorithm>
#include <map>

#include "engine/graph/keeping.hpp"

namespace crunch::graph {
namespace {

std::vector<CallId> output_calls(const Graph& graph) {
  std::vector<CallId> calls;
  Calls seen;
  for (const Output& output : graph.outputs()) {
    const CallId call = graph.origin(output.value).value();
    if (seen.insert(call).second) calls.push_back(call);
  }
  return calls;
}

/// The drafts of each level read only what those of earlier levels write.
std::vector<std::vector<Draft>> by_levels(const Graph& graph, std::vector<Draft> drafts) {
  std::vector<std::size_t> levels_after(graph.value_count());
  std::vector<std::vector<Draft>> levels;
  for (Draft& draft : drafts) {
    std::size_t level = 0;
    for (const ValueId value : draft.pass.reads) level = std::max(level, levels_after[value]);
    for (const ValueId value : draft.pass.writes) levels_after[value] = level + 1;
    levels.resize(std::max(levels.size(), level + 1));
    levels[level].push_back(std::move(draft));
  }
  return levels;
}

/// Whether the axes that shards cut are one and the same axis of a joined pass.
bool cuts_shard_axes(const Cutting& cutting, const Pass& pass) {
  std::set<int> axes;
  for (const Step& step : pass.steps) {
    if (!step.call || !cutting.shard_axes.contains(*step.call)) continue;
    const int axis = cutting.shard_axes.at(*step.call);
    if (axis >= 0 && step.place.ties[axis].axis == untied) return false;
    axes.insert(axis < 0 ? axis : step.place.ties[axis].axis);
  }
  return axes.size() <= 1;
}

/// One pass for both, if that reads less and its slabs are small enough.
std::optional<Draft> joined(const Drafter& drafter, const Draft& first, const Draft& second) {
  const Cutting& cutting = drafter.cutting();
  // A shard computes its part of an output, but of a kept value whatever it needs.
  if (cutting.shard_axes.contains(first.calls[0]) != cutting.shard_axes.contains(second.calls[0]))
    return std::nullopt;
  const std::set<ValueId> reads(first.pass.reads.begin(), first.pass.reads.end());
  if (std::ranges::none_of(second.pass.reads, [&](ValueId value) { return reads.contains(value); }))
    return std::nullopt;
  std::vector<CallId> calls = first.calls;
  calls.insert(calls.end(), second.calls.begin(), second.calls.end());
  Draft both = drafter.draft(calls);
  const bool saves = read_bytes(both.pass) < read_bytes(first.pass) + read_bytes(second.pass);
  const bool is_small = drafter.is_comfortable(both.bytes) ||
                        (drafter.fits(both.bytes) && both.bytes <= first.bytes + second.bytes);
  if (!saves || !is_small || !both.needs.empty() || !cuts_shard_axes(cutting, both.pass)) return std::nullopt;
  return both;
}

/// Adds each of `more` to one of the last few `drafts`, or after them.
void join_into(const Drafter& drafter, std::vector<Draft>& drafts, std::vector<Draft> more) {
  constexpr std::size_t most_tried = 8;
  const std::size_t end = drafts.size();
  for (std::size_t m = 0; m < more.size(); ++m) {
    std::optional<Draft> both;
    for (std::size_t i = end - std::min(end, most_tried); i < end && m < most_tried && !both; ++i) {
      both = joined(drafter, drafts[i], more[m]);
      if (both) drafts[i] = std::move(*both);
    }
    if (!both) drafts.push_back(std::move(more[m]));
  }
}

/// Joins neighbours, then neighbouring pairs, and so on. One by one, n drafts would take n² steps to trace.
std::vector<Draft> joined_level(const Drafter& drafter, std::vector<Draft> level) {
  std::vector<std::vector<Draft>> runs(level.size());
  for (std::size_t i = 0; i < level.size(); ++i) runs[i].push_back(std::move(level[i]));
  for (std::size_t width = 1; width < runs.size(); width *= 2) {
    for (std::size_t i = 0; i + width < runs.size(); i += 2 * width)
      join_into(drafter, runs[i], std::move(runs[i + width]));
  }
  return std::move(runs[0]);
}

}  // namespace

std::vector<Pass> cut_into_passes(const Graph& graph, const Cutting& cutting) {
  Drafter drafter(graph, cutting);
  std::vector<Pass> passes;
  std::size_t reads = 0;
  for (std::vector<Draft>& level : by_levels(graph, choose_what_to_keep(drafter, output_calls(graph)))) {
    for (Draft& draft : joined_level(drafter, std::move(level))) {
      passes.emplace_back(std::move(draft.pass)).first_read = reads;
      reads += passes.back().reads.size();
    }
  }
  return passes;
}

CommonAxes common_axes(const Graph& graph) {
  const std::vector<Target> targets = AxisClasses(graph).in_common(output_calls(graph));
  const Trace all_cut = trace(graph, std::vector<bool>(graph.calls().size()), targets);
  CommonAxes common{all_cut.pass};
  for (std::size_t axis = 0; axis < targets[0].axes.size(); ++axis) {
    std::map<CallId, int>& of_calls = common.of_calls.emplace_back();
    for (const Target& target : targets) of_calls[target.call] = target.axes[axis];
    common.needs_no_further_pass.push_back(all_cut.obstacles[axis].empty());
  }
  return common;
}

}  // namespace crunch::graph
