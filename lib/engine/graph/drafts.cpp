#include "engine/graph/drafts.hpp"

#include <algorithm>
#include <map>

#include "engine/graph/margins.hpp"

namespace crunch::graph {
namespace {

Index efficient_slab_bytes(const Pass& pass) {
  return pass.slab_bytes(
      with_long_runs(pass.grid.smallest_tile(), pass.grid.main_array(), pass.grid.region()));
}

}  // namespace

Draft Drafter::draft(const std::vector<CallId>& calls, std::size_t horizon) const {
  const Tracing tracing{.memory = cutting_.memory, .horizon = horizon};
  std::vector<Target> targets = classes_.in_common(calls);
  Trace unsummed = trace(graph_, is_kept, targets, tracing);
  Draft best{.calls = calls, .pass = {}, .needs = unsummed.overused};
  for (auto axis = std::ssize(targets[0].axes) - 1; axis >= 0; --axis) {
    const Calls& obstacles = unsummed.obstacles[axis];
    if (obstacles.empty()) continue;
    best.remedies.push_back(obstacles);
    bool is_sharded = false;
    for (Target& target : targets) {
      const auto shard_axis = cutting_.shard_axes.find(target.call);
      is_sharded |= shard_axis != cutting_.shard_axes.end() && shard_axis->second == target.axes[axis];
      target.axes.erase(target.axes.begin() + axis);
    }
    if (is_sharded) best.needs.insert(obstacles.begin(), obstacles.end());
  }
  if (!best.remedies.empty()) {
    // The obstacles were sought only up to the overused calls, so this trace must end there too.
    if (best.needs.empty()) unsummed = trace(graph_, is_kept, targets, tracing);
    best.needs.insert(unsummed.overused.begin(), unsummed.overused.end());
  }
  best.is_cut_short = unsummed.is_cut_short;
  best.short_sums = std::move(unsummed.short_sums);
  best.pass = std::move(unsummed.pass);
  best.bytes = efficient_slab_bytes(best.pass);
  if (best.needs.empty()) cut_a_sum(best, targets, unsummed.whole_sums, tracing);
  return best;
}

/// Lets the slabs cut those of the `sums` that make them smallest. Only the few longest are tried.
void Drafter::cut_a_sum(Draft& best, const std::vector<Target>& targets, const Calls& sums,
                        Tracing tracing) const {
  constexpr std::size_t most_extents = 4;
  const Calls own(best.calls.begin(), best.calls.end());
  std::set<Index> extents;
  for (const CallId sum : sums) {
    extents.insert(graph_.calls()[sum].node->grid().sum.extent);
    if (extents.size() > most_extents) extents.erase(extents.begin());
    if (!own.contains(sum)) best.remedies.push_back({sum});
  }
  for (const Index extent : extents) {
    tracing.summed_extent = extent;
    Trace summed = trace(graph_, is_kept, targets, tracing);
    if (!summed.obstacles.back().empty()) best.remedies.push_back(summed.obstacles.back());
    if (!summed.overused.empty()) best.remedies.push_back(summed.overused);
    const Index bytes = efficient_slab_bytes(summed.pass);
    if (!summed.obstacles.back().empty() || !summed.overused.empty() || bytes > best.bytes) continue;
    best.pass = std::move(summed.pass);
    best.bytes = bytes;
  }
}

std::vector<std::vector<CallId>> Drafter::alike(const std::vector<CallId>& calls) const {
  std::vector<std::vector<CallId>> groups;
  std::map<Shape, std::size_t> numbers;
  for (const CallId call : calls) {
    Shape key = classes_.key_of(call);
    key.push_back(cutting_.shard_axes.contains(call) ? cutting_.shard_axes.at(call) : untied);
    const auto [number, is_new] = numbers.try_emplace(key, groups.size());
    if (is_new) groups.emplace_back();
    groups[number->second].push_back(call);
  }
  return groups;
}

double read_bytes(const Pass& pass) {
  const Shape extents = pass.grid.region().count;
  double bytes = 0;
  for (const Binding& operand : pass.grid.operands) bytes += static_cast<double>(operand.bytes(extents));
  return bytes;
}

double result_bytes(const Graph& graph, const Calls& calls) {
  double bytes = 0;
  for (const CallId call : calls) {
    const Grid& grid = graph.calls()[call].node->grid();
    for (const Binding& result : grid.results)
      bytes += static_cast<double>(result.bytes(grid.region().count));
  }
  return bytes;
}

}  // namespace crunch::graph
