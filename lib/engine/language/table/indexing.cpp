// What picks elements by their places, or finds those places.

#include <fmt/core.h>

#include "engine/language/elementwise.hpp"
#include "engine/language/function_table.hpp"
#include "engine/language/gathering.hpp"
#include "engine/language/masks.hpp"
#include "engine/language/searching.hpp"

namespace crunch::language {
namespace {

/// `indices`, brought within an axis as NumPy's `mode` says.
Array within_by_mode(const Array& indices, Index length, const Object& mode) {
  const int way = one_of<int>(mode, {{"'raise'", 0}, {"'wrap'", 1}, {"'clip'", 2}});
  if (way == 0 || length == 0) return indices;
  if (way == 1) return apply(Function::remainder, {as_indices(indices), length});
  return apply(Function::maximum, {apply(Function::minimum, {as_indices(indices), length - 1}), 0});
}

Object take(const Given& given) {
  Array a = given.array("a");
  if (a.rank() == 0) a = expanded(a, 0);
  Array indices = given.array("indices");
  if (indices.type.is_boolean()) indices = converted(indices, dtype::int64);
  const bool is_flat = given["axis"].is_none();
  const int axis = is_flat ? 0 : axis_within(given["axis"].integer(), a.rank());
  return taken(a, within_by_mode(indices, is_flat ? a.size() : a.extent(axis), given["mode"]), axis,
               is_flat ? a.rank() : 1);
}

Object take_along_axis(const Given& given) {
  const Array arr = given["axis"].is_none() ? reshaped(given.array("arr"), {-1}) : given.array("arr");
  return taken_along_axis(arr, given.array("indices"),
                          axis_within(given["axis"].integer_if_given().value_or(0), arr.rank()));
}

bool is_column_order(const Given& given) {
  return one_of<bool>(given["order"], {{"'C'", false}, {"'F'", true}});
}

Object unravel_index(const Given& given) {
  Shape shape = require_possible(given["shape"].integers());
  if (is_column_order(given)) std::ranges::reverse(shape);
  std::vector<Array> coordinates =
      unravelled(checked_places(given.array("indices"), element_count(shape), false), shape);
  if (is_column_order(given)) std::ranges::reverse(coordinates);
  return Object::tuple({coordinates.begin(), coordinates.end()});
}

Object ravel_multi_index(const Given& given) {
  const Shape shape = require_possible(given["dims"].integers());
  const Object& all = given["multi_index"];
  if ((all.is_array() ? all.array.extent(0) : std::ssize(all.sequence())) != std::ssize(shape) ||
      shape.empty())
    throw InputError("ravel_multi_index takes one array of coordinates for each axis");
  Object flat = 0;
  for (Index turn = 0; turn < std::ssize(shape); ++turn) {
    const Index axis = is_column_order(given) ? std::ssize(shape) - 1 - turn : turn;
    const Array own = all.is_array() ? subscripted(all.array, axis) : given.builder.array_of(all.items[axis]);
    flat = operate(given.builder, "*", flat, shape[axis]) +
           checked_places(within_by_mode(own, shape[axis], given["mode"]), shape[axis], false);
  }
  return flat;
}

Array truths_of(const Array& array) {
  return converted(array.rank() == 0 ? expanded(array, 0) : array, dtype::boolean);
}

Object nonzero(const Given& given) {
  const Array a = given.array("a");
  if (a.rank() == 0) throw InputError("nonzero takes an array with at least one axis");
  const std::vector<Array> coordinates = unravelled(flat_hits(truths_of(a)), a.shape());
  return Object::tuple({coordinates.begin(), coordinates.end()});
}

Object argwhere(const Given& given) {
  const Array a = given.array("a");
  if (a.rank() == 0) return given.builder.constant({hit_count(truths_of(a)), 0}, dtype::int64, {});
  return stacked(given.builder, nonzero(given).items, 1);
}

Object compress(const Given& given) {
  const Array condition = given.array("condition");
  if (condition.rank() != 1) throw InputError("the condition must have one axis");
  return called(given.builder, "take", {given["a"], flat_hits(truths_of(condition)), given["axis"]});
}

Object extract(const Given& given) {
  const Array mask = truths_of(given.array("condition"));
  if (mask.shape() == given.array("arr").shape()) return selected(given.array("arr"), mask);
  return called(given.builder, "take", {given["arr"], flat_hits(mask)});
}

Object open_mesh(const Given& given) {
  Object mesh = given["args"];
  const auto rank = static_cast<int>(mesh.items.size());
  for (int axis = 0; axis < rank; ++axis) {
    Array row = given.builder.array_of(mesh.items[axis]);
    if (row.rank() != 1) throw InputError("ix_ takes rows, and not " + mesh.items[axis].describe());
    row = along_axis(row.type.is_boolean() ? flat_hits(row)
                     : row.size() == 0     ? as_indices(row)
                                           : row,
                     axis, rank);
    while (row.rank() < rank) row = expanded(row, 0);
    mesh.items[axis] = row;
  }
  return mesh;
}

Object searchsorted(const Given& given) {
  Array a = given.array("a");
  if (a.rank() != 1)
    throw InputError(fmt::format("a must be one row, but has the shape {}", to_string(a.shape())));
  if (!given["sorter"].is_none()) {
    if (given.array("sorter").shape() != a.shape()) throw InputError("the sorter must be as long as a");
    a = taken(a, checked_places(given.array("sorter"), a.size(), false), 0);
  }
  return searched(a, given.array("v"), one_of<bool>(given["side"], {{"'left'", false}, {"'right'", true}}));
}

Object interp(const Given& given) {
  const auto rows = [&](const char* name) {
    const Array array = given.array(name);
    return array.rank() == 0 ? expanded(array, 0) : array;
  };
  const Array x = given.array("x");
  const Array places = rows("xp");
  const Array values = rows("fp");
  if (x.is_complex() || places.is_complex()) throw InputError("x and xp must be real");
  if (places.extent(-1) != values.extent(-1)) throw InputError("xp and fp must be equally long");
  if (places.extent(-1) == 0) throw InputError("xp and fp must not be empty");
  const auto part = [&](Function function, double c128::* member) {
    const auto end = [&](const Object& value) -> std::optional<double> {
      if (value.is_none()) return std::nullopt;
      return values.is_complex() ? asked_number(value).value.*member : Object(asked_number(value)).real();
    };
    return interpolated(x, places, values.is_complex() ? apply(function, {values}) : values,
                        {end(given["left"]), end(given["right"])});
  };
  const Array real = part(Function::real, &c128::re);
  return values.is_complex() ? apply(Function::make_complex, {real, part(Function::imag, &c128::im)}) : real;
}

}  // namespace

Chapter indexing_chapter() {
  using G = const Given&;
  return {
      "Picking and finding",
      {{"take(a, indices, axis=None, !out=None, mode='raise')", "The elements at these places", take},
       {"take_along_axis(arr, indices, axis=-1)", "The same, with places of its own for each row",
        take_along_axis},
       {"compress(condition, a, axis=None, !out=None)", "The places along an axis at which a row is true",
        compress},
       {"extract(condition, arr)", "The elements at which the condition holds", extract},
       {"ix_(*args)", "Rows of indices that broadcast to all their combinations", open_mesh,
        Sharing::as_views},
       {"unravel_index(indices, shape, order='C')", "The coordinates of flat places", unravel_index},
       {"ravel_multi_index(multi_index, dims, mode='raise', order='C')", "The flat places of coordinates",
        ravel_multi_index},
       {"nonzero(a)", "The coordinates of the elements that aren't zero, as a row for each axis", nonzero},
       {"argwhere(a)", "The same, as a row for each element", argwhere},
       {"flatnonzero(a)", "Their flat places",
        [](G given) { return flat_hits(truths_of(given.array("a"))); }},
       {"searchsorted(a, v, side='left', sorter=None)", "Where each of v would go in a rising row",
        searchsorted},
       {"interp(x, xp, fp, left=None, right=None, !period=None)",
        "Linear interpolation. With more axes than one, along the last", interp}}};
}

}  // namespace crunch::language
