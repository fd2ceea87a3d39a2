#pragma once

#include <memory>
#include <string>
#include <vector>

#include "engine/graph/node.hpp"
#include "engine/graph/value.hpp"

namespace crunch::graph {

/// Values and calls are known by their numbers in a Graph.
using ValueId = int;
using CallId = int;

/// Says of a value whether its elements are at hand.
using IsKnown = std::function<bool(ValueId)>;

/// A node, applied to some values.
struct Call {
  std::shared_ptr<const Node> node;
  /// What messages call it.
  std::string name;
  std::vector<ValueId> operands;
  std::vector<ValueId> results;
};

/// A value that is a result of the job.
struct Output {
  ValueId value = 0;
  /// What its dataset's name adds to the one that the user gave.
  std::string suffix{};
};

/// What a job computes. A call comes after those whose results it takes.
class Graph {
 public:
  ValueId add_input(Value value);

  /// Returns the node's results. An operand that is computed must have the type that the node binds it with.
  std::vector<ValueId> add_call(std::shared_ptr<const Node> node, std::vector<ValueId> operands,
                                const std::string& name);

  /// In place of the axes that its node gave it.
  void name_axes(ValueId id, Axes axes) { values_[id].axes = std::move(axes); }

  void set_units(ValueId id, std::string units) { values_[id].units = std::move(units); }

  /// The same call as in `other`, with the axes and units that its results have there.
  std::vector<ValueId> copy_call(const Graph& other, const Call& call, std::vector<ValueId> operands);

  /// Lets another node compute `result`, from earlier values. Both nodes have this result alone. Until the
  /// graph is pruned, `is_operand` also holds for the old operands.
  void replace_call(ValueId result, std::shared_ptr<const Node> node, std::vector<ValueId> operands,
                    const std::string& name);

  void add_output(Output output);
  void replace_outputs(const std::vector<Output>& outputs);

  /// The same graph without the calls that no output needs. The inputs all stay.
  [[nodiscard]] Graph pruned() const;

  /// The same graph with stages in place of the calls whose items don't fit `memory`. Nothing if there are
  /// none.
  [[nodiscard]] std::optional<Graph> staged(Index memory) const;

  [[nodiscard]] bool is_output(ValueId id) const { return is_output_[id]; }
  [[nodiscard]] bool is_operand(ValueId id) const { return is_operand_[id]; }

  [[nodiscard]] const Value& value(ValueId id) const { return values_[id]; }
  [[nodiscard]] int value_count() const { return static_cast<int>(values_.size()); }

  /// The call that computes a value. Nothing for an input.
  [[nodiscard]] std::optional<CallId> origin(ValueId id) const { return origins_[id]; }

  [[nodiscard]] const std::vector<ValueId>& inputs() const { return inputs_; }
  [[nodiscard]] const std::vector<Call>& calls() const { return calls_; }
  [[nodiscard]] const std::vector<Output>& outputs() const { return outputs_; }

 private:
  ValueId add_value(Value value, std::optional<CallId> origin);

  std::vector<Value> values_;
  std::vector<std::optional<CallId>> origins_;
  std::vector<bool> is_operand_;
  std::vector<bool> is_output_;
  std::vector<ValueId> inputs_;
  std::vector<Call> calls_;
  std::vector<Output> outputs_;
};

}  // namespace crunch::graph
