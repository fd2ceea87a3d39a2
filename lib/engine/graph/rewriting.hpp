#pragma once

#include "engine/graph/graph.hpp"

namespace crunch::graph {

/// A copy of `graph`, in which `change(id, call, copy)` may alter each call before it is added. The call's
/// operands are values of the `copy` already, and `change` may add further calls there for it to take.
template <class Change>
[[nodiscard]] Graph rewritten(const Graph& graph, const Change& change) {
  Graph copy;
  std::vector<ValueId> renamed(graph.value_count());
  for (const ValueId input : graph.inputs()) renamed[input] = copy.add_input(graph.value(input));
  for (CallId id = 0; id < std::ssize(graph.calls()); ++id) {
    Call call = graph.calls()[id];
    for (ValueId& operand : call.operands) operand = renamed[operand];
    change(id, call, copy);
    const std::vector<ValueId> results = copy.copy_call(graph, call, call.operands);
    for (std::size_t i = 0; i < results.size(); ++i) renamed[call.results[i]] = results[i];
  }
  for (Output output : graph.outputs()) {
    output.value = renamed[output.value];
    copy.add_output(std::move(output));
  }
  return copy;
}

}  // namespace crunch::graph
