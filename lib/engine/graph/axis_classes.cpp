#include "engine/graph/axis_classes.hpp"

#include <algorithm>
#include <numeric>

namespace crunch::graph {

AxisClasses::AxisClasses(const Graph& graph) : graph_(graph) {
  int axes = 0;
  for (ValueId value = 0; value < graph.value_count(); ++value) {
    first_of_value_.push_back(axes);
    axes += static_cast<int>(graph.value(value).shape.size());
  }
  for (const Call& call : graph.calls()) {
    first_of_call_.push_back(axes);
    axes += call.node->grid().summed_axis() + 1;
  }
  parents_.resize(axes);
  std::iota(parents_.begin(), parents_.end(), 0);
  for (std::size_t c = 0; c < graph.calls().size(); ++c) {
    const auto join = [&](const std::vector<ValueId>& values, const std::vector<Binding>& bindings) {
      for (std::size_t i = 0; i < values.size(); ++i) {
        for (int axis = 0; axis < std::ssize(bindings[i].ties); ++axis) {
          const int along = bindings[i].ties[axis].axis;
          if (along != untied)
            parents_[root(first_of_value_[values[i]] + axis)] = root(first_of_call_[c] + along);
        }
      }
    };
    const Call& call = graph.calls()[c];
    join(call.operands, call.node->grid().operands);
    join(call.results, call.node->grid().results);
  }
}

int AxisClasses::root(int axis) const {
  while (parents_[axis] != axis) axis = parents_[axis] = parents_[parents_[axis]];
  return axis;
}

Shape AxisClasses::key_of(CallId call) const {
  Shape key = graph_.calls()[call].node->grid().batch;
  for (int axis = 0, axes = static_cast<int>(key.size()); axis < axes; ++axis)
    key.push_back(root(first_of_call_[call] + axis));
  return key;
}

std::vector<Target> AxisClasses::in_common(const std::vector<CallId>& calls) const {
  const auto batch_of_call = [&](CallId call) -> const Shape& {
    return graph_.calls()[call].node->grid().batch;
  };
  std::vector<Target> targets;
  for (const CallId call : calls) targets.push_back({call});
  for (int axis = 0; axis < std::ssize(batch_of_call(calls[0])); ++axis) {
    std::vector<int> matches{axis};
    for (std::size_t t = 1; t < targets.size() && matches.size() == t; ++t) {
      const Shape& batch = batch_of_call(calls[t]);
      for (int own = 0; own < std::ssize(batch) && matches.size() == t; ++own) {
        if (batch[own] == batch_of_call(calls[0])[axis] && std::ranges::count(targets[t].axes, own) == 0 &&
            root(first_of_call_[calls[t]] + own) == root(first_of_call_[calls[0]] + axis)) {
          matches.push_back(own);
        }
      }
    }
    for (std::size_t t = 0; matches.size() == targets.size() && t < targets.size(); ++t)
      targets[t].axes.push_back(matches[t]);
  }
  return targets;
}

}  // namespace crunch::graph
