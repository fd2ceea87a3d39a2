#include <algorithm>

#include "engine/language/alignment.hpp"
#include "engine/language/array_manipulation.hpp"
#include "engine/language/elementwise.hpp"
#include "engine/language/function_table.hpp"
#include "engine/language/padding.hpp"
#include "engine/language/reductions.hpp"

namespace crunch::language {
namespace {

Array with_axes_reversed(const Array& array) {
  const Shape axes = all_axes(array.rank());
  return transposed(array, {axes.rbegin(), axes.rend()}).arranged_as(Arrangement::transposed);
}

Object transpose(const Given& given) {
  const Array a = given.array("a");
  if (given["axes"].is_none()) return with_axes_reversed(a);
  return transposed(a, given["axes"].integers()).arranged_as(Arrangement::transposed);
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

/// The order 'F' counts the elements along the first axis first.
Array reshaped_in_order(const Given& given, Shape shape) {
  const Array a = given.array("a");
  if (!one_of<bool>(given["order"], {{"'C'", false}, {"'F'", true}})) return reshaped(a, shape);
  std::ranges::reverse(shape);
  return with_axes_reversed(reshaped(with_axes_reversed(a), shape));
}

Array flipped(const Array& array, Index axis) {
  return sliced(array, axis_within(axis, array.rank()), {array.extent(axis) - 1, array.extent(axis), -1});
}

Object rot90(const Given& given) {
  Array m = given.array("m");
  const std::vector<int> axes = axes_within(given["axes"].integers(), m.rank());
  if (axes.size() != 2) throw InputError("rot90 takes two axes");
  for (Index turn = 0; turn < (given["k"].integer() % 4 + 4) % 4; ++turn)
    m = swapped_axes(flipped(m, axes[1]), axes[0], axes[1]).arranged_as(Arrangement::transposed);
  return m;
}

Shape common_shape(const std::vector<Shape>& shapes) {
  Shape common;
  for (const Shape& shape : shapes) {
    const std::optional<Shape> both = ops::broadcast(common, require_possible(shape));
    if (!both)
      throw InputError("the shapes " + to_string(common) + " and " + to_string(shape) + " don't broadcast");
    common = *both;
  }
  return common;
}

Object broadcast_shapes(const Given& given) {
  std::vector<Shape> shapes;
  for (const Object& shape : given["args"].items) shapes.push_back(shape.integers());
  return Object::of_shape(common_shape(shapes));
}

Object broadcast_arrays(const Given& given) {
  std::vector<Array> arrays;
  std::vector<Shape> shapes;
  for (const Object& one : given["args"].items)
    shapes.push_back(arrays.emplace_back(given.builder.array_of(one)).shape());
  const Shape shape = common_shape(shapes);
  require_aligned(arrays);
  Object all = Object::tuple({});
  for (const Array& array : arrays) all.items.emplace_back(broadcast_to(array, shape));
  return all;
}

Object flip(const Given& given) {
  Array m = given.array("m");
  for (const int axis :
       axes_within(given["axis"].is_none() ? all_axes(m.rank()) : given["axis"].integers(), m.rank())) {
    m = flipped(m, axis);
  }
  return m;
}

Object roll(const Given& given) {
  const Array a = given.array("a");
  const Object& shift = given["shift"];
  const bool is_row = shift.is_array() && shift.array.rank() == 1 && shift.array.type.is_integer() &&
                      shift.array.size() <= most_at_hand;
  const Shape shifts = is_row ? asked_integers(shift.array) : shift.integers();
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
  constexpr Sharing view = Sharing::as_views;
  return {
      "Shape",
      {{"reshape(a, shape, order='C')", "The same elements in another shape",
        [](G given) { return reshaped_in_order(given, given["shape"].integers()); }, Sharing::always},
       {"ravel(a, order='C')", "The same elements in one axis",
        [](G given) { return reshaped_in_order(given, {-1}); }, Sharing::always},
       {"flatten(a, order='C')", "The same, as a copy",
        [](G given) { return reshaped_in_order(given, {-1}); }},
       {"copy(a, order='K')", "An array that can be changed without changing a",
        [](G given) { return given.array("a"); }},
       {"transpose(a, axes=None)", "With its axes in another order", transpose, view},
       {"permute_dims(a, axes=None)", "The same", transpose, view},
       {"matrix_transpose(x)", "With the last two axes exchanged",
        [](G given) { return swapped_axes(given.array("x"), -2, -1).arranged_as(Arrangement::transposed); },
        view},
       {"swapaxes(a, axis1, axis2)", "With two axes exchanged",
        [](G given) {
          return swapped_axes(given.array("a"), given["axis1"].integer(), given["axis2"].integer())
              .arranged_as(Arrangement::transposed);
        },
        view},
       {"moveaxis(a, source, destination)", "With some axes moved",
        [](G given) {
          return moved_axes(given.array("a"), given["source"].integers(), given["destination"].integers())
              .arranged_as(Arrangement::transposed);
        },
        view},
       {"squeeze(a, axis=None)", "Without axes of length 1", squeeze, view},
       {"expand_dims(a, axis)", "With new axes of length 1", expand_dims, view},
       {"broadcast_to(array, shape)", "Repeated to fill a shape",
        [](G given) { return broadcast_to(given.array("array"), given["shape"].integers()); }, view},
       {"broadcast_arrays(*args)", "Each, repeated to fill their common shape", broadcast_arrays, view},
       {"broadcast_shapes(*args)", "The shape that these broadcast to", broadcast_shapes},
       {"flip(m, axis=None)", "In reverse", flip, view},
       {"flipud(m)", "With the first axis in reverse", [](G given) { return flipped(given.array("m"), 0); },
        view},
       {"fliplr(m)", "With the second axis in reverse", [](G given) { return flipped(given.array("m"), 1); },
        view},
       {"rot90(m, k=1, axes=(0,1))", "Turned k times from the first of two axes towards the second", rot90,
        view},
       {"roll(a, shift, axis=None)", "Shifted in a circle", roll},
       {"pad(array, pad_width, mode='constant', constant_values=0, reflect_type='even', stat_length=None, "
        "end_values=0)",
        "With a border of constants, or by one of NumPy's other modes", pad_array},
       {"diagonal(a, offset=0, axis1=0, axis2=1)", "A diagonal, as the last axis", diagonal_of, view},
       {"linalg.diagonal(x, offset=0)", "A diagonal of the last two axes", last_diagonal, view},
       {"trace(a, offset=0, axis1=0, axis2=1)", "The sum of a diagonal",
        [](G given) { return last_summed(diagonal_of(given)); }},
       {"linalg.trace(x, offset=0)", "The sum of a diagonal of the last two axes",
        [](G given) { return last_summed(last_diagonal(given)); }},
       {"tril(m, k=0)", "With zeros above a diagonal", [](G given) { return triangle(given, true); }},
       {"triu(m, k=0)", "With zeros below a diagonal", [](G given) { return triangle(given, false); }},
       {"sliding_window_view(x, window_shape, axis=None)", "Every window, along new last axes",
        sliding_window_view, view},
       {"shape(a)", "The lengths of the axes",
        [](G given) { return Object::of_shape(given.array("a").shape()); }},
       {"ndim(a)", "The number of axes", [](G given) { return given.array("a").rank(); }},
       {"size(a, axis=None)", "The number of elements, or the length of an axis",
        [](G given) {
          return over_given(given.array("a"), given["axis"], Object::truth(false)).terms(given.array("a"));
        }},
       {"len(x)", "The length of a tuple, or of an array's first axis", length_of}}};
}

}  // namespace crunch::language
