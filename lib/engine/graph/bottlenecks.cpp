#include "engine/graph/bottlenecks.hpp"

#include <algorithm>
#include <ranges>

namespace crunch::graph {
namespace {

/// What is known of a pass that would end in some call.
struct Upstream {
  /// For each axis of the call's grid: whether slabs could cut it.
  std::vector<bool> can_cut;
  /// Of the largest array that the pass would read.
  Index source_bytes = 0;
  bool is_light = true;
};

Upstream upstream_of(const Drafter& drafter, const Call& call, const std::vector<Upstream>& earlier) {
  const Graph& graph = drafter.graph();
  const Grid& grid = call.node->grid();
  const Shape extents = grid.region().count;
  Upstream own{std::vector<bool>(extents.size(), true), 0, call.node->is_light()};
  for (std::size_t i = 0; i < call.operands.size(); ++i) {
    const Binding& operand = grid.operands[i];
    const auto origin = graph.origin(call.operands[i]);
    if (!origin || drafter.is_kept[*origin]) {
      own.source_bytes = std::max(own.source_bytes, operand.bytes(extents));
      continue;
    }
    const Upstream& before = earlier[*origin];
    const Call& maker = graph.calls()[*origin];
    const Binding& result = maker.node->grid().results[call.operands[i] - maker.results[0]];
    own.source_bytes = std::max(own.source_bytes, before.source_bytes);
    own.is_light &= before.is_light;
    for (int axis = 0; axis < std::ssize(extents) && !before.is_light; ++axis) {
      if (!operand.runs_along(axis)) own.can_cut[axis] = false;
    }
    for (std::size_t axis = 0; axis < operand.ties.size(); ++axis) {
      const int along = result.ties[axis].axis;
      if (operand.ties[axis].axis != untied && (along == untied || !before.can_cut[along]))
        own.can_cut[operand.ties[axis].axis] = false;
    }
  }
  return own;
}

/// Whether it has several items, and all of them would be in one slab.
bool is_uncut(const Grid& grid, const Upstream& upstream) {
  for (std::size_t axis = 0; axis < grid.batch.size(); ++axis) {
    if (grid.batch[axis] > 1 && upstream.can_cut[axis]) return false;
  }
  return element_count(grid.batch) > 1;
}

/// Keeps `last`, or the call whose result it only rearranges. The pass then has the grid of that call, and
/// its slabs end where items do.
void keep_at_its_source(Drafter& drafter, CallId last, std::vector<Upstream>& upstreams) {
  const Graph& graph = drafter.graph();
  std::vector<CallId> chain{last};
  while (!drafter.is_kept[chain.back()]) {
    const Call& call = graph.calls()[chain.back()];
    const auto before = call.operands.size() == 1 ? graph.origin(call.operands[0]) : std::nullopt;
    if (before && call.node->is_light() &&
        result_bytes(graph, {*before}) <= 2 * result_bytes(graph, {last})) {
      chain.push_back(*before);
    } else {
      drafter.is_kept[chain.back()] = true;
    }
  }
  for (const CallId call : std::views::reverse(chain))
    upstreams[call] = upstream_of(drafter, graph.calls()[call], upstreams);
}

}  // namespace

void keep_bottlenecks(Drafter& drafter) {
  const Graph& graph = drafter.graph();
  std::vector<Upstream> upstreams;
  for (const Call& call : graph.calls()) {
    if (call.node->grid().is_irregular() && graph.is_operand(call.results[0]))
      drafter.is_kept[upstreams.size()] = true;
    Upstream own = upstream_of(drafter, call, upstreams);
    if (is_uncut(call.node->grid(), own) && !drafter.is_comfortable(own.source_bytes)) {
      for (const ValueId operand : call.operands) {
        const auto origin = graph.origin(operand);
        if (origin && !upstreams[*origin].is_light &&
            is_small_beside(result_bytes(graph, {*origin}), static_cast<double>(own.source_bytes)))
          keep_at_its_source(drafter, *origin, upstreams);
      }
      own = upstream_of(drafter, call, upstreams);
    }
    upstreams.push_back(std::move(own));
  }
}

}  // namespace crunch::graph
