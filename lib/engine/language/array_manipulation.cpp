#include "engine/language/array_manipulation.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "engine/language/alignment.hpp"
#include "engine/language/elementwise.hpp"
#include "engine/language/subscripts.hpp"
#include "engine/language/units.hpp"
#include "engine/ops/arrays/reshaped_axes.hpp"
#include "engine/ops/indexing/indices.hpp"

namespace crunch::language {
namespace {

Shape without_ones(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

/// A reshape needs whole each row that it merges with others. So a few very long rows are laid end to end
/// instead, and a slab can then be a part of one. Nothing for any other reshape.
std::optional<Array> rows_end_to_end(const Array& array, const Shape& shape) {
  constexpr Index most_rows_joined = 16;
  constexpr Index long_row = 1 << 20;
  constexpr Index least_places = 1024;
  const auto [from, to] = std::ranges::mismatch(array.shape(), shape);
  if (from == array.shape().end() || to == shape.end()) return std::nullopt;
  const Index rows = *from;
  if (rows < 2 || rows > most_rows_joined || *to % rows != 0 || *to / rows < least_places ||
      element_count({from + 1, array.shape().end()}) <= long_row)
    return std::nullopt;
  const auto axis = static_cast<int>(to - shape.begin());
  Shape of_row = shape;
  of_row[axis] /= rows;
  Builder& builder = *array.builder;
  std::vector<Array> parts;
  for (Index row = 0; row < rows; ++row)
    parts.push_back(reshaped(dropped(sliced(array, axis, {row, 1}), axis), of_row));
  const std::vector<graph::Value> values(rows, builder.value_of(parts[0]));
  // It has the names of a reshape, so it is not the same call as the user's own concatenation would be.
  const Array joined = builder.call("reshape", ops::make_concatenation(values, axis), parts)[0];
  return builder.with_axes(joined, ops::reshaped_axes(builder.axes_of(array), shape));
}

}  // namespace

Picked picked_by(const Object& slice, Index extent) {
  constexpr Index far = Index{1} << 50;
  const Index step = std::clamp(slice.items[2].integer_if_given().value_or(1), -far, far);
  if (step == 0) throw InputError("the step of a slice can't be zero");
  const Index least = step > 0 ? 0 : -1;
  const auto bound = [&](const Object& given, Index otherwise) {
    return given.is_none()
               ? otherwise
               : std::clamp(given.integer() + (given.integer() < 0 ? extent : 0), least, extent + least);
  };
  const Index start = bound(slice.items[0], step > 0 ? 0 : extent - 1);
  const Index stop = bound(slice.items[1], step > 0 ? extent : -1);
  const Index count = ceil_div(std::max<Index>(step > 0 ? stop - start : start - stop, 0), std::abs(step));
  return {start, count, count > 1 ? step : 1};
}

Array sliced(Array array, int axis, Picked picked) {
  array.view.shape[axis] = picked.count;
  for (std::size_t from = 0; from < array.view.origin.size(); ++from) {
    array.view.origin[from] += picked.start * array.view.steps[axis][from];
    array.view.steps[axis][from] *= picked.step;
  }
  return array;
}

Array subscripted(const Array& array, const Object& key) {
  if (has_arrays(key)) return Picking(array, key).read();
  expect_use_of(key);
  const std::vector<Object> keys =
      key.sort == Object::Sort::tuple && !key.is_list ? key.items : std::vector{key};
  const auto ellipses = std::ranges::count(keys, Object::Sort::ellipsis, &Object::sort);
  const auto indices = std::ssize(keys) - ellipses - std::ranges::count_if(keys, &Object::is_none);
  if (ellipses > 1 || indices > array.rank()) {
    throw InputError(fmt::format("these are too many indices for the shape {}", to_string(array.shape())));
  }
  Array result = array;
  int axis = 0;
  for (const Object& one : keys) {
    if (one.is_none()) {
      result = expanded(result, axis++);
    } else if (one.sort == Object::Sort::ellipsis) {
      axis += static_cast<int>(array.rank() - indices);
    } else if (one.sort == Object::Sort::slice) {
      result = sliced(result, axis, picked_by(one, result.extent(axis)));
      ++axis;
    } else if (one.is_array() ? one.array.type.is_integer() : one.is_number() && one.number.is_whole()) {
      const Index extent = result.extent(axis);
      if (one.integer() < -extent || one.integer() >= extent) throw ops::BadIndex(one.integer(), extent, 0);
      result = dropped(sliced(result, axis, {(one.integer() + extent) % extent, 1}), axis);
    } else {
      throw InputError(
          "an index is an integer, a slice, None, ..., or an array of integers or booleans, and not " +
          one.describe());
    }
  }
  return result;
}

Array transposed(const Array& array, const Shape& axes) {
  if (std::ssize(axes) != array.rank()) {
    throw InputError(
        fmt::format("the axes {} don't suit the shape {}", to_string(axes), to_string(array.shape())));
  }
  Array result = array;
  const std::vector<int> order = axes_within(axes, array.rank());
  for (int axis = 0; axis < array.rank(); ++axis) {
    result.view.shape[axis] = array.view.shape[order[axis]];
    result.view.steps[axis] = array.view.steps[order[axis]];
  }
  return result;
}

Array moved_axes(const Array& array, const Shape& from, const Shape& to) {
  if (from.size() != to.size()) throw InputError("source and destination must list equally many axes");
  const std::vector<int> sources = axes_within(from, array.rank());
  const std::vector<int> places = axes_within(to, array.rank());
  Shape others = all_axes(array.rank());
  for (const int source : sources) std::erase(others, source);
  Shape order;
  for (auto other = others.begin(); std::ssize(order) < array.rank();) {
    const auto place = std::ranges::find(places, std::ssize(order));
    order.push_back(place == places.end() ? *other++ : sources[place - places.begin()]);
  }
  return transposed(array, order);
}

Array swapped_axes(const Array& array, Index first, Index second) {
  Shape order = all_axes(array.rank());
  std::swap(order[axis_within(first, array.rank())], order[axis_within(second, array.rank())]);
  return transposed(array, order);
}

Array expanded(Array array, Index axis) {
  const int at = axis_within(axis, array.rank() + 1);
  array.view.shape.insert(array.view.shape.begin() + at, 1);
  array.view.steps.insert(array.view.steps.begin() + at, Shape(array.view.origin.size()));
  require_possible(array.shape());
  return array;
}

Array dropped(Array array, Index axis) {
  const int at = axis_within(axis, array.rank());
  array.view.shape.erase(array.view.shape.begin() + at);
  array.view.steps.erase(array.view.steps.begin() + at);
  return array;
}

Array along_axis(Array row, int axis, int rank) {
  for (int later = axis + 1; later < rank; ++later) row = expanded(row, -1);
  return row;
}

Array broadcast_to(Array array, const Shape& shape) {
  if (ops::broadcast(array.shape(), require_possible(shape)) != shape) {
    throw InputError(
        fmt::format("the shape {} doesn't broadcast to {}", to_string(array.shape()), to_string(shape)));
  }
  while (array.rank() < std::ssize(shape)) array = expanded(array, 0);
  for (int axis = 0; axis < array.rank(); ++axis) {
    if (array.extent(axis) != shape[axis]) array = sliced(array, axis, {0, shape[axis], 0});
  }
  return array;
}

Array diagonal(const Array& array, Index offset, Index first, Index second) {
  Array result = moved_axes(array, {first, second}, {-2, -1});
  const int rows = result.rank() - 2;
  offset = std::clamp(offset, -result.extent(-2), result.extent(-1));
  const Index count = std::min(result.extent(-2) + std::min<Index>(offset, 0),
                               result.extent(-1) - std::max<Index>(offset, 0));
  result = sliced(sliced(result, rows, {std::max<Index>(-offset, 0), count}), rows + 1,
                  {std::max<Index>(offset, 0), count});
  for (std::size_t from = 0; from < result.view.origin.size(); ++from)
    result.view.steps[rows][from] += result.view.steps[rows + 1][from];
  // It runs along two axes, and has the name of only one.
  return dropped(result, -1).arranged_as(Arrangement::transposed);
}

Array reshaped(const Array& array, Shape shape) {
  const std::string wanted = to_string(shape);
  if (const auto open = std::ranges::find(shape, -1); open != shape.end()) {
    *open = 1;
    *open = array.size() / std::max<Index>(element_count(require_possible(shape)), 1);
  }
  if (element_count(require_possible(shape)) != array.size()) {
    throw InputError(fmt::format("the shape {} can't become {}", to_string(array.shape()), wanted));
  }
  Builder& builder = *array.builder;
  if (shape == array.shape()) return array;
  if (array.size() == 0) return builder.constant(shape, array.type, {});
  if (without_ones(shape) != without_ones(array.shape())) {
    if (const auto joined = rows_end_to_end(array, shape)) return joined->in_units(array.units);
    return builder.call("reshape", ops::make_reshape(builder.value_of(array), shape), {array})[0].in_units(
        array.units);
  }
  Array result = array;
  for (int axis = array.rank() - 1; axis >= 0; --axis) {
    if (array.extent(axis) == 1) result = dropped(result, axis);
  }
  for (Index axis = 0; axis < std::ssize(shape); ++axis) {
    if (shape[axis] == 1) result = expanded(result, axis);
  }
  return result;
}

Array concatenated(Builder& builder, const std::vector<Object>& objects, Index axis) {
  if (objects.empty()) throw InputError("there is nothing to join");
  std::vector<Object> all;
  for (const Object& object : objects) all.emplace_back(builder.array_of(object));
  const Type type = common_type(builder, all);
  const Array first = all[0].array;
  const int along = axis_within(axis, first.rank());
  std::vector<Array> parts;
  std::vector<graph::Value> values;
  for (const Object& object : all) {
    Shape shape = object.array.shape();
    if (shape.size() == first.shape().size()) shape[along] = first.extent(along);
    if (shape != first.shape()) {
      throw InputError(fmt::format("the shapes {} and {} can't be joined", to_string(first.shape()),
                                   to_string(object.array.shape())));
    }
    if (object.array.extent(along) == 0) continue;
    parts.push_back(converted(object.array, type));
    values.push_back(builder.value_of(parts.back()));
  }
  if (parts.size() <= 1) return parts.empty() ? converted(first, type) : parts[0];
  require_aligned_parts(parts, along);
  Array joined = builder.call("concatenate", ops::make_concatenation(values, along), parts)[0];
  if (const auto at_once = builder.join_rounds ? builder.join_rounds(parts, along) : std::nullopt)
    joined.base = builder.computed(builder.with_axes_of(*at_once, joined));
  return joined.in_units(units_of_parts(parts, along));
}

Array stacked(Builder& builder, const std::vector<Object>& objects, Index axis) {
  std::vector<Object> layers;
  for (const Object& object : objects) layers.emplace_back(expanded(builder.array_of(object), axis));
  return concatenated(builder, layers, axis);
}

Array padded(const Array& array, int axis, Index before, Index after, c128 value) {
  if (before == 0 && after == 0) return array;
  const auto border = [&](Index width) {
    Shape shape = array.shape();
    shape[axis] = width;
    return array.builder->constant(shape, array.type, {value}).in_units(array.units);
  };
  return concatenated(*array.builder, {border(before), array, border(after)}, axis);
}

namespace {

Array roll_calls(Array array, Shape shifts) {
  // One kernel rolls the inner axes, which it needs whole. Beyond that, an axis is two slices in the other
  // order.
  constexpr Index most_whole_elements = 1 << 18;
  Builder& builder = *array.builder;
  Index whole_elements = 1;
  Index inner_elements = 1;
  for (int axis = array.rank() - 1; axis >= 0; --axis) {
    const Index extent = array.extent(axis);
    const Index moved = shifts[axis];
    inner_elements *= extent;
    // A short roll, as in a periodic stencil, needs only a margin, which is less than a large block.
    const bool is_short =
        8 * std::min(moved, extent - moved) <= extent && inner_elements > most_whole_elements;
    if (moved == 0 || (!is_short && (whole_elements *= extent) <= most_whole_elements)) continue;
    array = concatenated(
        builder, {sliced(array, axis, {extent - moved, moved}), sliced(array, axis, {0, extent - moved})},
        axis);
    shifts[axis] = 0;
  }
  if (shifts == Shape(shifts.size())) return array;
  return builder.call("roll", ops::make_roll(builder.value_of(array), shifts), {array})[0];
}

}  // namespace

Array rolled(const Array& array, Shape shifts) {
  if (array.size() == 0) return array;
  for (int axis = 0; axis < array.rank(); ++axis) {
    shifts[axis] = (shifts[axis] % array.extent(axis) + array.extent(axis)) % array.extent(axis);
  }
  if (shifts == Shape(shifts.size())) return array;
  const Array result = roll_calls(array, shifts).in_units(array.units);
  array.builder->fusion.note_roll(result, array, shifts);
  return result;
}

Array ramp(Builder& builder, Index length) {
  return builder.call("arange", ops::make_ramp(require_possible({length})[0]), {})[0];
}

Array real_ramp(Builder& builder, Index length) { return converted(ramp(builder, length), dtype::float64); }

}  // namespace crunch::language
