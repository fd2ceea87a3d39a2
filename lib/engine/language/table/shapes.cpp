#include <algorithm>

#include "engine/language/array_manipulation.hpp"
#include "engine/language/constant_arithmetic.hpp"
#include "engine/language/elementwise.hpp"
#include "engine/language/function_table.hpp"
#include "engine/language/reductions.hpp"

namespace crunch::language {
namespace {

Object transpose(const Given& given) {
  const Array a = given.array("a");
  const Shape axes = all_axes(a.rank());
  return transposed(a, given["axes"].is_none() ? Shape(axes.rbegin(), axes.rend()) : given["axes"].integers())
      .arranged_as(Arrangement::transposed);
}

Object squeeze(const Given& given) {
  Array a = given.array("a");
  const bool takes_all = given["axis"].is_none();
  std::vector<int> axes = axes_within(takes_all ? all_axes(a.rank()) : given["axis"].integers(), a.rank());
  std::ranges::sort(axes, std::greater{});
  for (const int axis : axes) {
    if (a.extent(axis) != 1 && !takes_all) throw InputError("only an axis of length 1 can be squeezed out");
    if (a.extent(axis) == 1) a = dropped(a, axis);
  }
  return a;
}

Object expand_dims(const Given& given) {
  Array a = given.array("a");
  std::vector<int> axes =
      axes_within(given["axis"].integers(), a.rank() + std::ssize(given["axis"].integers()));
  std::ranges::sort(axes);
  for (const int axis : axes) a = expanded(a, axis);
  return a;
}

/// NumPy takes an array for the sequence of its layers.
Array joined_layers(const Array& layers, const Object& axis) {
  if (layers.rank() < 2) throw InputError("single numbers can't be joined");
  if (axis.is_none()) return reshaped(layers, {-1});
  const int along = axis_within(axis.integer(), layers.rank() - 1);
  if (const auto files = layers.builder->joined_files(layers, along)) return *files;
  Shape shape(layers.shape().begin() + 1, layers.shape().end());
  shape[along] *= layers.extent(0);
  return reshaped(moved_axes(layers, {0}, {along}), shape);
}

Object concatenate(const Given& given) {
  const Object& arrays = given["arrays"];
  if (arrays.is_array() || (arrays.sort == Object::Sort::uneven_files && !given["axis"].is_none())) {
    return joined_layers(arrays.array, given["axis"]);
  }
  if (!given["axis"].is_none())
    return concatenated(given.builder, given["arrays"].sequence(), given["axis"].integer());
  std::vector<Object> flat;
  for (const Object& object : given["arrays"].sequence())
    flat.emplace_back(reshaped(given.builder.array_of(object), {-1}));
  return concatenated(given.builder, flat, 0);
}

Object flip(const Given& given) {
  Array m = given.array("m");
  for (const int axis :
       axes_within(given["axis"].is_none() ? all_axes(m.rank()) : given["axis"].integers(), m.rank())) {
    m = sliced(m, axis, {m.extent(axis) - 1, m.extent(axis), -1});
  }
  return m;
}

Object roll(const Given& given) {
  const Array a = given.array("a");
  const Shape shifts = given["shift"].integers();
  const Shape axes = given["axis"].is_none() ? Shape{0} : given["axis"].integers();
  const auto count = ops::broadcast({std::ssize(shifts)}, {std::ssize(axes)});
  if (!count) throw InputError("shift and axis must list equally many values");
  const Array source = given["axis"].is_none() ? reshaped(a, {-1}) : a;
  Shape totals(source.rank());
  for (Index i = 0; i < count->front(); ++i) {
    const int axis = axis_within(axes[i % axes.size()], source.rank());
    totals[axis] += shifts[i % shifts.size()] % std::max<Index>(source.extent(axis), 1);
  }
  return reshaped(rolled(source, totals), a.shape());
}

/// Of what NumPy broadcasts to a pair for each axis.
const Object& side_of(const Object& pairs, const Array& array, int axis, std::size_t side) {
  const auto among = [](const Object& object, std::size_t which, std::size_t count) -> const Object& {
    if (object.sort != Object::Sort::tuple) return object;
    if (object.items.size() != 1 && object.items.size() != count)
      throw InputError("pad takes one value, a pair, or a pair for each axis");
    return object.items[which % object.items.size()];
  };
  const bool is_nested = !pairs.items.empty() && pairs.items[0].sort == Object::Sort::tuple;
  return among(is_nested ? among(pairs, axis, array.rank()) : pairs, side, 2);
}

Object pad(const Given& given) {
  Array a = given.array("array");
  for (int axis = 0; axis < a.rank(); ++axis) {
    for (const std::size_t side : {0, 1}) {
      const Index width = side_of(given["pad_width"], a, axis, side).integer();
      const Object& fill = side_of(given["constant_values"], a, axis, side);
      if (!fill.is_number()) throw InputError("constant_values must be numbers, not " + fill.describe());
      const c128 value = as_scalar(fill.number, a.type).as_value();
      a = padded(a, axis, side == 0 ? width : 0, side == 0 ? 0 : width, value);
    }
  }
  return a;
}

Array diagonal_of(const Given& given) {
  return diagonal(given.array("a"), given["offset"].integer(), given["axis1"].integer(),
                  given["axis2"].integer());
}

Array last_diagonal(const Given& given) {
  return diagonal(given.array("x"), given["offset"].integer(), -2, -1);
}

Array last_summed(const Array& array) { return sum(array, {{array.rank() - 1}}); }

Object triangle(const Given& given, bool is_lower) {
  const Array m = given.array("m");
  const Array rows =
      expanded(ramp(given.builder, m.extent(m.rank() == 1 ? -1 : -2)), 1) + given["k"].integer();
  const Array columns = ramp(given.builder, m.extent(-1));
  return where(apply(Function::less_equal, {is_lower ? columns : rows, is_lower ? rows : columns}), m,
               Object::truth(false));
}

Object sliding_window_view(const Given& given) {
  Array x = given.array("x");
  const int rank = x.rank();
  const Shape widths = given["window_shape"].integers();
  const Shape axes = given["axis"].is_none() ? all_axes(rank) : given["axis"].integers();
  if (widths.size() != axes.size()) throw InputError("window_shape needs a width for each axis");
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const int axis = axis_within(axes[i], rank);
    if (widths[i] < 0 || widths[i] > x.extent(axis))
      throw InputError("the window is longer than its axis, or negative");
    x.view.shape[axis] -= widths[i] - 1;
    x.view.shape.push_back(widths[i]);
    x.view.steps.push_back(x.view.steps[axis]);
  }
  require_possible(x.shape());
  return x;
}

Object length_of(const Given& given) {
  return given["x"].is_array() ? given["x"].array.extent(0) : std::ssize(given["x"].sequence());
}

}  // namespace

Chapter shapes_chapter() {
  using G = const Given&;
  return {
      "Shape",
      {{"reshape(a, shape, !order='C')", "The same elements in another shape",
        [](G given) { return reshaped(given.array("a"), given["shape"].integers()); }},
       {"ravel(a, !order='C')", "The same elements in one axis",
        [](G given) { return reshaped(given.array("a"), {-1}); }},
       {"transpose(a, axes=None)", "With its axes in another order", transpose},
       {"swapaxes(a, axis1, axis2)", "With two axes exchanged",
        [](G given) {
          return swapped_axes(given.array("a"), given["axis1"].integer(), given["axis2"].integer())
              .arranged_as(Arrangement::transposed);
        }},
       {"moveaxis(a, source, destination)", "With some axes moved",
        [](G given) {
          return moved_axes(given.array("a"), given["source"].integers(), given["destination"].integers())
              .arranged_as(Arrangement::transposed);
        }},
       {"squeeze(a, axis=None)", "Without axes of length 1", squeeze},
       {"expand_dims(a, axis)", "With new axes of length 1", expand_dims},
       {"broadcast_to(array, shape)", "Repeated to fill a shape",
        [](G given) { return broadcast_to(given.array("array"), given["shape"].integers()); }},
       {"concatenate(arrays, axis=0)", "Joined along an axis: some arrays, the layers of one, or many files",
        concatenate},
       {"stack(arrays, axis=0)", "Joined along a new axis",
        [](G given) { return stacked(given.builder, given["arrays"].sequence(), given["axis"].integer()); }},
       {"flip(m, axis=None)", "In reverse", flip},
       {"roll(a, shift, axis=None)", "Shifted in a circle", roll},
       {"pad(array, pad_width, !mode='constant', constant_values=0)", "With constants around it", pad},
       {"diagonal(a, offset=0, axis1=0, axis2=1)", "A diagonal, as the last axis", diagonal_of},
       {"linalg.diagonal(x, offset=0)", "A diagonal of the last two axes", last_diagonal},
       {"trace(a, offset=0, axis1=0, axis2=1)", "The sum of a diagonal",
        [](G given) { return last_summed(diagonal_of(given)); }},
       {"linalg.trace(x, offset=0)", "The sum of a diagonal of the last two axes",
        [](G given) { return last_summed(last_diagonal(given)); }},
       {"tril(m, k=0)", "With zeros above a diagonal", [](G given) { return triangle(given, true); }},
       {"triu(m, k=0)", "With zeros below a diagonal", [](G given) { return triangle(given, false); }},
       {"sliding_window_view(x, window_shape, axis=None)", "Every window, along new last axes",
        sliding_window_view},
       {"len(x)", "The length of a tuple, or of an array's first axis", length_of}}};
}

}  // namespace crunch::language
