#include "engine/ops/operands.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace crunch::ops {
namespace {

std::vector<int> batch_axes(const Items& items) {
  std::vector<int> axes;
  for (int axis = 0; axis < std::ssize(items.shape); ++axis) {
    if (std::ranges::find(items.axes, axis) == items.axes.end()) axes.push_back(axis);
  }
  return axes;
}

void require_ragged_rows(const Value& value, const Messages& messages) {
  if (value.is_variable_length) {
    throw InputError(value.name + " is variable-length; ragged matrices are [rows, n] with " +
                     messages.option("offsets"));
  }
  if (value.shape.size() != 2) throw InputError(value.description() + ", but ragged matrices are [rows, n]");
}

}  // namespace

const Value& require_dense(const Value& value) {
  if (!value.offsets) return value;
  throw InputError(value.name + " is ragged, which only fft, ifft, rfft, gemv and gram take");
}

std::vector<int> resolve_axes(const Shape& axes, const Value& value, const Messages& messages) {
  const auto rank = std::ssize(value.shape);
  std::vector<int> resolved;
  for (const Index axis : axes) {
    if (axis < -rank || axis >= rank) {
      throw InputError(
          fmt::format("{} has no axis {}; its shape is {}", value.name, axis, to_string(value.shape)));
    }
    resolved.push_back(static_cast<int>(axis < 0 ? axis + rank : axis));
    if (std::ranges::count(resolved, resolved.back()) > 1) {
      throw InputError(fmt::format("axis {} of {} is repeated in {}", resolved.back(), value.name,
                                   messages.option("axes")));
    }
  }
  return resolved;
}

Shape Items::batch() const {
  Shape extents;
  for (const int axis : batch_axes(*this)) extents.push_back(shape[axis]);
  return extents;
}

graph::Binding Items::in_grid(const Shape& grid_batch, Type type) const {
  graph::Binding binding = graph::along_first_axes(shape, 0, type);
  const auto own = batch_axes(*this);
  auto along = static_cast<int>(grid_batch.size() - own.size());
  for (const int axis : own) {
    if (shape[axis] == grid_batch[along]) binding.ties[axis].axis = along;
    ++along;
  }
  return binding;
}

void Items::arrange(const Shape& part, const Region& slab, Shape& extents, Shape& strides) const {
  const Shape stored = dense_strides(part);
  const auto own = batch_axes(*this);
  extents.assign(slab.count.begin(), slab.count.end() - 1);
  strides.assign(extents.size() - own.size(), 0);
  for (const int axis : own) strides.push_back(shape[axis] == 1 ? 0 : stored[axis]);
  for (const int axis : axes) {
    extents.push_back(part[axis]);
    strides.push_back(stored[axis]);
  }
}

Items matrices_of(const Value& value, const Shape& axes, bool column_major, Messages& messages) {
  if (value.offsets) require_ragged_rows(value, messages);
  if (value.shape.size() < 2) throw InputError(value.description() + ", but a matrix needs two axes");
  if (!column_major && value.is_from_matlab) {
    throw InputError(
        fmt::format("{} is from MATLAB, which stores matrices transposed; give {} to take them as MATLAB "
                    "shows them, or {} as h5py does",
                    value.name, messages.option("column_major"), messages.option("row_major")));
  }
  Items items{value.shape, resolve_axes(axes, value, messages), value.name};
  if (column_major) std::ranges::reverse(items.axes);
  return items;
}

Items vectors_of(const Value& value, const Messages& messages) {
  return {value.shape, resolve_axes({-1}, value, messages), value.name};
}

Items square_matrices(const Value& value, bool column_major, Messages& messages) {
  Items a = matrices_of(require_dense(value), {-2, -1}, column_major, messages);
  if (a.extent(0) != a.extent(1)) throw InputError(a.description() + ", but its matrices must be square");
  if (a.extent(0) > max_result_width) {
    throw InputError(
        fmt::format("{}, past the limit of {} rows and columns", a.description(), max_result_width));
  }
  return a;
}

void require_width(const Items& operand, Index width, const std::string& way_out) {
  if (width <= max_result_width) return;
  throw InputError(fmt::format("{}, so the result would be {} wide, past the limit of {}; {}",
                               operand.description(), width, max_result_width, way_out));
}

Items result_items(Shape batch, const Shape& item, bool column_major) {
  Items items{std::move(batch), {}};
  for (const Index extent : column_major ? Shape(item.rbegin(), item.rend()) : item) {
    items.axes.push_back(static_cast<int>(items.shape.size()));
    items.shape.push_back(extent);
  }
  if (column_major) std::ranges::reverse(items.axes);
  return items;
}

graph::Binding ragged_binding(const Shape& shape, ItemOffsets offsets, Type type) {
  graph::Binding binding = graph::along_first_axes(shape, 1, type);
  binding.offsets = std::move(offsets);
  return binding;
}

graph::Binding ragged_result(const Shape& offsets, const std::function<Index(Index)>& size, Type type) {
  const auto mapped = std::make_shared<const Shape>(mapped_offsets(offsets, size));
  return ragged_binding({mapped->back()}, mapped, type);
}

std::optional<Shape> broadcast(Shape a, Shape b) {
  if (a.size() < b.size()) a.swap(b);
  b.insert(b.begin(), a.size() - b.size(), 1);
  for (std::size_t axis = 0; axis < a.size(); ++axis) {
    if (a[axis] != b[axis] && a[axis] != 1 && b[axis] != 1) return std::nullopt;
    if (a[axis] == 1) a[axis] = b[axis];
  }
  return a;
}

Shape broadcast_batches(const std::vector<Items>& operands) {
  Shape batch;
  std::string shapes;
  for (const Items& operand : operands) {
    shapes += (shapes.empty() ? "" : ", and ") + operand.description();
    const std::optional<Shape> both = broadcast(batch, operand.batch());
    if (!both) throw InputError("the batch axes don't broadcast: " + shapes);
    batch = *both;
  }
  return batch;
}

graph::Grid item_grid(const std::vector<Items>& operands, const std::vector<Items>& results, Type type) {
  graph::Grid grid{.batch = broadcast_batches(operands)};
  for (const Items& operand : operands) grid.operands.push_back(operand.in_grid(grid.batch, type));
  for (const Items& result : results) grid.results.push_back(result.in_grid(grid.batch, type));
  return grid;
}

graph::Grid fallible_grid(const std::vector<Items>& operands, const std::vector<Items>& results, Type type) {
  graph::Grid grid = item_grid(operands, results, type);
  grid.outcomes = graph::along_first_axes(grid.batch, grid.batch.size());
  return grid;
}

std::string exact_text(double number) { return fmt::format("{}", number); }

}  // namespace crunch::ops
