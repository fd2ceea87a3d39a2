#include "engine/session/part.hpp"

#include <ranges>
#include <set>

namespace crunch::session {

Part part_of(const graph::Graph& whole, const std::vector<graph::Output>& outputs, const IsKnown& is_known,
             const std::map<graph::ValueId, graph::Call>& replacements) {
  std::set<graph::ValueId> waiting;
  for (const graph::Output& output : outputs) waiting.insert(output.value);
  std::vector<graph::ValueId> sources;
  std::vector<const graph::Call*> calls;
  // Operands have lower numbers than results, and the results of one call are neighbours.
  while (!waiting.empty()) {
    const graph::ValueId value = waiting.extract(std::prev(waiting.end())).value();
    const auto origin = whole.origin(value);
    if (!origin || is_known(value)) {
      sources.push_back(value);
      continue;
    }
    const auto replacement = replacements.find(value);
    const graph::Call& call =
        replacement != replacements.end() ? replacement->second : whole.calls()[*origin];
    if (calls.empty() || calls.back() != &call) calls.push_back(&call);
    waiting.insert(call.operands.begin(), call.operands.end());
  }

  Part part;
  std::map<graph::ValueId, graph::ValueId> renamed;
  for (const graph::ValueId source : std::views::reverse(sources)) {
    renamed[source] = part.graph.add_input(whole.value(source));
    part.originals.push_back(source);
  }
  for (const graph::Call* call : std::views::reverse(calls)) {
    std::vector<graph::ValueId> operands;
    for (const graph::ValueId operand : call->operands) operands.push_back(renamed.at(operand));
    const std::vector<graph::ValueId> results = part.graph.copy_call(whole, *call, std::move(operands));
    for (std::size_t i = 0; i < results.size(); ++i) {
      renamed.try_emplace(call->results[i], results[i]);
      part.originals.push_back(call->results[i]);
    }
  }
  for (graph::Output output : outputs) {
    output.value = renamed.at(output.value);
    part.graph.add_output(std::move(output));
  }
  return part;
}

}  // namespace crunch::session
