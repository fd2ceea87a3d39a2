#pragma once

#include "engine/graph/trace.hpp"

namespace crunch::graph {

/// Says which axes of a graph are in a sense the same: those that some chain of ties joins.
class AxisClasses {
 public:
  explicit AxisClasses(const Graph& graph);

  /// The `calls`, with those batch axes that they all have. Cutting them alike is always right; the classes
  /// only make it likely that they then need the same parts of their operands.
  [[nodiscard]] std::vector<Target> in_common(const std::vector<CallId>& calls) const;

  /// It is the same for two calls whose batch axes have the same extents and classes, in the same order.
  [[nodiscard]] Shape key_of(CallId call) const;

  /// The class of one axis of a value, or of a call's grid.
  [[nodiscard]] int of_value(ValueId value, int axis) const { return root(first_of_value_[value] + axis); }
  [[nodiscard]] int of_grid(CallId call, int axis) const { return root(first_of_call_[call] + axis); }

 private:
  [[nodiscard]] int root(int axis) const;

  const Graph& graph_;
  /// The number of the first axis of each value, and of each call's grid.
  std::vector<int> first_of_value_;
  std::vector<int> first_of_call_;
  mutable std::vector<int> parents_;
};

}  // namespace crunch::graph
