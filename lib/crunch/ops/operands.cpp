#include "crunch/ops/operands.hpp"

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

void require_ragged_rows(const stream::Input& input) {
  if (input.sources[0]->item_offsets())
    throw InputError(input.name() + " is variable-length; ragged matrices are [rows, n] with --offsets");
  if (input.shape().size() == 2) return;
  throw InputError(fmt::format("{} has the shape {}, but ragged matrices are [rows, n]", input.name(),
                               to_string(input.shape())));
}

}  // namespace

stream::Input open_dense(const std::string& address, stream::Inputs& inputs) {
  stream::Input input = inputs.open(address);
  if (input.offsets) {
    throw InputError(input.name() + " is ragged, which only fft, ifft, rfft, gemv and gram take");
  }
  return input;
}

std::vector<int> resolve_axes(const Shape& axes, const stream::Input& input) {
  const auto rank = std::ssize(input.shape());
  std::vector<int> resolved;
  for (const Index axis : axes) {
    if (axis < -rank || axis >= rank) {
      throw InputError(
          fmt::format("{} has no axis {}; its shape is {}", input.name(), axis, to_string(input.shape())));
    }
    resolved.push_back(static_cast<int>(axis < 0 ? axis + rank : axis));
    if (std::ranges::count(resolved, resolved.back()) > 1) {
      throw InputError(fmt::format("axis {} of {} is repeated in --axes", resolved.back(), input.name()));
    }
  }
  return resolved;
}

Shape Items::batch() const {
  Shape extents;
  for (const int axis : batch_axes(*this)) extents.push_back(shape[axis]);
  return extents;
}

std::string Items::description() const { return fmt::format("{} has the shape {}", name, to_string(shape)); }

stream::Operand Items::in_grid(const Shape& job_batch, Type type) const {
  stream::Operand operand{shape, std::vector<int>(shape.size(), stream::uncut), type};
  const auto own = batch_axes(*this);
  auto along = static_cast<int>(job_batch.size() - own.size());
  for (const int axis : own) {
    if (shape[axis] == job_batch[along]) operand.axes[axis] = along;
    ++along;
  }
  return operand;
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

Items matrices_of(const stream::Input& input, const Shape& axes, bool column_major, stream::Inputs& inputs) {
  if (input.offsets) require_ragged_rows(input);
  if (input.shape().size() < 2) {
    throw InputError(fmt::format("{} has the shape {}, but a matrix needs two axes", input.name(),
                                 to_string(input.shape())));
  }
  if (!column_major && input.sources[0]->is_from_matlab()) {
    inputs.warn(
        fmt::format("{} is from MATLAB, which stores matrices transposed; --column-major reads them as "
                    "MATLAB shows them",
                    input.name()));
  }
  Items items{input.shape(), resolve_axes(axes, input), input.name()};
  if (column_major) std::ranges::reverse(items.axes);
  return items;
}

Items vectors_of(const stream::Input& input) {
  return {input.shape(), resolve_axes({-1}, input), input.name()};
}

Items square_matrices(const std::string& address, bool column_major, stream::Inputs& inputs) {
  Items a = matrices_of(open_dense(address, inputs), {-2, -1}, column_major, inputs);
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

stream::Operand ragged_operand(const Shape& shape, ItemOffsets offsets, Type type) {
  stream::Operand operand{shape, std::vector<int>(shape.size(), stream::uncut), type, "", std::move(offsets)};
  operand.axes[0] = 0;
  return operand;
}

stream::Operand ragged_result(const Shape& offsets, const std::function<Index(Index)>& size, Type type) {
  const auto mapped = std::make_shared<const Shape>(mapped_offsets(offsets, size));
  return ragged_operand({mapped->back()}, mapped, type);
}

Shape broadcast_batches(const std::vector<Items>& operands) {
  Shape batch;
  std::string shapes;
  for (const Items& operand : operands) {
    shapes += (shapes.empty() ? "" : ", and ") + operand.description();
    const Shape own = operand.batch();
    if (own.size() > batch.size()) batch.insert(batch.begin(), own.size() - batch.size(), 1);
    std::transform(own.rbegin(), own.rend(), batch.rbegin(), batch.rbegin(), [&](Index mine, Index others) {
      if (mine != others && mine != 1 && others != 1) {
        throw InputError("the batch axes don't broadcast: " + shapes);
      }
      return mine == 1 ? others : mine;
    });
  }
  return batch;
}

stream::Layout item_layout(const std::vector<Items>& operands, const std::vector<Items>& results, Type type) {
  stream::Layout layout{.batch = broadcast_batches(operands)};
  for (const Items& operand : operands) layout.inputs.push_back(operand.in_grid(layout.batch, type));
  for (const Items& result : results) layout.results.push_back(result.in_grid(layout.batch, type));
  return layout;
}

std::string exact_text(double number) { return fmt::format("{}", number); }

}  // namespace crunch::ops
