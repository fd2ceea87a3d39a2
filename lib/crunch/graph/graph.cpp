#include "crunch/graph/graph.hpp"

#include <stdexcept>

namespace crunch::graph {

ValueId Graph::add_value(Value value, std::optional<CallId> origin) {
  values_.push_back(std::move(value));
  origins_.push_back(origin);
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
  const bool takes_lists = !operands.empty() && value(operands[0]).is_variable_length;
  Call call{std::move(node), name, std::move(operands), {}};
  for (const Binding& result : grid.results) {
    call.results.push_back(
        add_value({name, result.shape, result.type, result.offsets, takes_lists && result.offsets},
                  static_cast<CallId>(calls_.size())));
  }
  return calls_.emplace_back(std::move(call)).results;
}

Graph graph_of_one(std::shared_ptr<const Node> node, const std::string& name,
                   const std::vector<Value>& inputs, const std::vector<std::string>& suffixes) {
  Graph graph;
  for (const Value& input : inputs) graph.add_input(input);
  const std::vector<ValueId> results = graph.add_call(std::move(node), graph.inputs(), name);
  for (std::size_t i = 0; i < results.size(); ++i) graph.add_output({results[i], suffixes.at(i)});
  return graph;
}

}  // namespace crunch::graph
