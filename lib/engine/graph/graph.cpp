#include "engine/graph/graph.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "engine/graph/axis_names.hpp"
#include "engine/graph/rewriting.hpp"

namespace crunch::graph {

ValueId Graph::add_value(Value value, std::optional<CallId> origin) {
  if (value.axes.size() != value.shape.size()) value.axes = unnamed_axes(value.shape);
  values_.push_back(std::move(value));
  origins_.push_back(origin);
  is_operand_.push_back(false);
  is_output_.push_back(false);
  return value_count() - 1;
}

ValueId Graph::add_input(Value value) {
  return inputs_.emplace_back(add_value(std::move(value), std::nullopt));
}

std::vector<ValueId> Graph::add_call(std::shared_ptr<const Node> node, std::vector<ValueId> operands,
                                     const std::string& name) {
  const Grid& grid = node->grid();
  for (std::size_t i = 0; i < grid.operands.size(); ++i) {
    const Value& operand = value(operands.at(i));
    if (operand.shape != grid.operands[i].shape ||
        (origin(operands[i]) && operand.type != grid.operands[i].type)) {
      throw std::logic_error(name + " was built for another operand than " + operand.name);
    }
  }
  std::vector<Axes> operand_axes;
  for (const ValueId operand : operands) {
    is_operand_[operand] = true;
    operand_axes.push_back(value(operand).axes);
  }
  const std::vector<Axes> axes = result_axes(*node, operand_axes);
  const bool takes_lists = !operands.empty() && value(operands[0]).is_variable_length;
  Call call{std::move(node), name, std::move(operands), {}};
  for (const Binding& result : grid.results) {
    Value yielded{name, result.shape, result.type, result.offsets, takes_lists && result.offsets};
    yielded.axes = axes[call.results.size()];
    call.results.push_back(add_value(std::move(yielded), static_cast<CallId>(calls_.size())));
  }
  return calls_.emplace_back(std::move(call)).results;
}

std::vector<ValueId> Graph::copy_call(const Graph& other, const Call& call, std::vector<ValueId> operands) {
  std::vector<ValueId> results = add_call(call.node, std::move(operands), call.name);
  for (std::size_t i = 0; i < results.size(); ++i) {
    name_axes(results[i], other.value(call.results[i]).axes);
    set_units(results[i], other.value(call.results[i]).units);
  }
  return results;
}

void Graph::replace_call(ValueId result, std::shared_ptr<const Node> node, std::vector<ValueId> operands,
                         const std::string& name) {
  calls_[origin(result).value()] = {std::move(node), name, std::move(operands), {result}};
}

void Graph::add_output(Output output) {
  is_output_[output.value] = true;
  outputs_.push_back(std::move(output));
}

void Graph::replace_outputs(const std::vector<Output>& outputs) {
  for (const Output& output : std::exchange(outputs_, {})) is_output_[output.value] = false;
  for (const Output& output : outputs) add_output(output);
}

Graph Graph::pruned() const {
  std::vector<bool> is_needed(values_.size());
  const auto is_called = [&](const Call& call) {
    return std::ranges::any_of(call.results, [&](ValueId id) -> bool { return is_needed[id]; });
  };
  for (const Output& output : outputs_) is_needed[output.value] = true;
  for (auto call = calls_.rbegin(); call != calls_.rend(); ++call) {
    if (!is_called(*call)) continue;
    for (const ValueId operand : call->operands) is_needed[operand] = true;
  }
  Graph graph;
  std::vector<ValueId> renamed(values_.size());
  for (const ValueId input : inputs_) renamed[input] = graph.add_input(value(input));
  for (Call call : calls_) {
    if (!is_called(call)) continue;
    for (ValueId& operand : call.operands) operand = renamed[operand];
    const std::vector<ValueId> results = graph.copy_call(*this, call, call.operands);
    for (std::size_t i = 0; i < results.size(); ++i) renamed[call.results[i]] = results[i];
  }
  for (Output output : outputs_) {
    output.value = renamed[output.value];
    graph.add_output(std::move(output));
  }
  return graph;
}

std::optional<Graph> Graph::staged(Index memory) const {
  if (std::ranges::all_of(calls_, [&](const Call& call) { return call.node->stages_within(memory).empty(); }))
    return std::nullopt;
  return rewritten(*this, [&](CallId /*id*/, Call& call, Graph& graph) {
    const std::vector<ValueId> all = call.operands;
    const std::vector<NodeStage> stages = call.node->stages_within(memory);
    for (const NodeStage& stage : stages) {
      call.node = stage.node;
      call.operands.resize(1);
      for (const int number : stage.further_operands) call.operands.push_back(all[number]);
      if (&stage != &stages.back()) call.operands = graph.add_call(call.node, call.operands, call.name);
    }
  });
}

}  // namespace crunch::graph
