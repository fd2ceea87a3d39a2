#include "engine/graph/axis_names.hpp"

#include <algorithm>

namespace crunch::graph {

namespace {

/// An operand's axis that has one element for each place along `grid_axis`, and a name or parts that have
/// names.
std::optional<Axis> axis_along(const Grid& grid, int grid_axis, const std::vector<Axes>& operands) {
  std::optional<Axis> found;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const Binding& operand = grid.operands[i];
    for (std::size_t axis = operand.offsets ? 1 : 0; axis < operand.ties.size(); ++axis) {
      const Axis& own = operands[i][axis];
      if (operand.ties[axis] != Tie{grid_axis} || own.length != grid.batch[grid_axis]) continue;
      if (!found && own.merged) found = own;
      if (!own.is_named()) continue;
      if (!found || found->merged ||
          (own.name == found->name && !found->type && (own.type || !found->origins)))
        found = own;
    }
  }
  return found;
}

}  // namespace

void tell_apart(Axes& axes) {
  for (auto axis = axes.begin(); axis != axes.end(); ++axis) {
    const std::string name = axis->name;
    for (int number = 2;
         axis->is_named() && std::ranges::count(axes.begin(), axis, axis->name, &Axis::name) > 0; ++number) {
      axis->name = name + "_" + std::to_string(number);
      axis->alias = axis->label = "";
    }
  }
}

std::vector<Axes> result_axes(const Node& node, const std::vector<Axes>& operands) {
  const Grid& grid = node.grid();
  std::vector<Axes> results;
  for (const Binding& result : grid.results) {
    Axes& axes = results.emplace_back(unnamed_axes(result.shape));
    for (std::size_t axis = result.offsets ? 1 : 0; axis < axes.size(); ++axis) {
      const Tie& tie = result.ties[axis];
      if (tie.axis == untied || !tie.links.empty() || axes[axis].length != grid.batch[tie.axis]) continue;
      axes[axis] = axis_along(grid, tie.axis, operands).value_or(axes[axis]);
    }
  }
  for (const Scale& scale : grid.scales) {
    results[0][scale.axis] =
        made_axis(scale.name, grid.results[0].shape[scale.axis], scale.coordinate, scale.units);
  }

  const std::vector<Axes> plain = results;
  node.name_axes(operands, results);
  for (std::size_t i = 0; i < results.size(); ++i) {
    // An operand's axis that is broadcast, or ragged, is not the result's.
    for (std::size_t axis = 0; axis < plain[i].size(); ++axis) {
      if (results[i][axis].length != plain[i][axis].length) results[i][axis] = plain[i][axis];
    }
    tell_apart(results[i]);
  }
  return results;
}

}  // namespace crunch::graph
