#include "engine/session/backlog.hpp"

#include <algorithm>
#include <set>

namespace crunch::session {
namespace {

Index size_in_bytes(const graph::Value& value) { return element_count(value.shape) * value.type.bytes(); }

/// The bytes of the computed values from which `last` comes, and that nobody holds. Zero if a step on the way
/// isn't light, or if there are more steps than `steps_left`.
Index bytes_waiting_for(graph::ValueId last, const graph::Graph& graph, const Holds& holds,
                        const graph::IsKnown& is_known, Index& steps_left) {
  Index bytes = 0;
  for (std::set<graph::ValueId> waiting{last}; !waiting.empty();) {
    const graph::ValueId value = waiting.extract(std::prev(waiting.end())).value();
    const auto origin = graph.origin(value);
    if (!origin) continue;
    if (is_known(value)) {
      bytes += holds.contains(value) ? 0 : size_in_bytes(graph.value(value));
      continue;
    }
    const graph::Call& call = graph.calls()[*origin];
    if (!call.node->is_light() || --steps_left < 0) return 0;
    waiting.insert(call.operands.begin(), call.operands.end());
  }
  return bytes;
}

}  // namespace

std::vector<graph::Output> backlog_of(const graph::Graph& graph, const Holds& holds,
                                      const graph::IsKnown& is_known) {
  constexpr Index least_bytes = 256 << 10;
  constexpr Index least_gain = 3;
  std::set<graph::ValueId, std::greater<>> latest_first;
  for (const auto& [value, count] : holds) {
    if (!is_known(value) && size_in_bytes(graph.value(value)) >= least_bytes) latest_first.insert(value);
  }
  Index steps_left = 20'000;
  std::vector<graph::Output> backlog;
  for (const graph::ValueId value : latest_first) {
    if (bytes_waiting_for(value, graph, holds, is_known, steps_left) / least_gain >=
        size_in_bytes(graph.value(value)))
      backlog.push_back({value});
  }
  return backlog;
}

}  // namespace crunch::session
