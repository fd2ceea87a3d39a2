#include "engine/language/order.hpp"

#include <algorithm>

#include "engine/language/array_manipulation.hpp"
#include "engine/language/elementwise.hpp"
#include "engine/ops/order/selection.hpp"
#include "engine/ops/order/sorting.hpp"

namespace crunch::language {
namespace {

/// In a type that the kernels take, and that holds every value.
Array orderable(const Array& array) {
  if (array.is_complex()) throw InputError("complex numbers have no order; take abs or real first");
  return array.type.bytes() < 4 ? converted(array, dtype::float32) : array;
}

Array sorted_along(const Array& array, int axis, bool yields_places) {
  Builder& builder = *array.builder;
  const Array rows = orderable(moved_axes(array, {axis}, {-1}));
  const Type type = yields_places ? dtype::int64 : array.type;
  if (array.size() == 0) return builder.constant(array.shape(), type, {});
  const Array result = builder.call("sort", ops::make_sort(builder.value_of(rows), yields_places), {rows})[0];
  return moved_axes(converted(result, type), {-1}, {axis});
}

/// How many elements of its base lie between neighbours along the innermost of the `axes`.
Index least_stride(const Array& array, const std::vector<int>& axes) {
  const Shape strides = dense_strides(array.builder->graph().value(array.base).shape);
  Index least = array.size();
  for (const int axis : axes) {
    if (array.extent(axis) > 1) least = std::min(least, std::abs(offset_of(array.view.steps[axis], strides)));
  }
  return least;
}

/// The terms of all `axes` along one last axis. A median of medians is no median.
Array as_rows(const Array& array, const Over& over) {
  const int others = array.rank() - static_cast<int>(over.axes.size());
  Shape axes(over.axes.begin(), over.axes.end());
  std::ranges::sort(axes);
  Shape last = all_axes(array.rank());
  last.erase(last.begin(), last.begin() + others);
  const Array moved = moved_axes(array, axes, last);
  Shape flat(moved.shape().begin(), moved.shape().begin() + others);
  flat.push_back(over.terms(array));
  return reshaped(moved, flat);
}

}  // namespace

Array sorted(const Array& array, int axis) { return sorted_along(array, axis, false).in_units(array.units); }

Array sorting_places(const Array& array, int axis) { return sorted_along(array, axis, true); }

Ranked at_ranks(const Array& array, const Over& over, const Array& ranks, bool spreads_nan) {
  // Few terms are taken at a stride. For more, a transposition costs less.
  constexpr Index most_strided = 64;
  Builder& builder = *array.builder;
  const bool stays = over.axes.size() == 1 && over.terms(array) <= most_strided;
  const Array terms = orderable(stays ? array : as_rows(array, over));
  const ops::SelectionSettings settings{stays ? over.axes[0] : terms.rank() - 1, spreads_nan,
                                        least_stride(array, over.axes)};
  const Array pairs =
      builder.call("select", ops::make_selection(builder.value_of(terms), builder.value_of(ranks), settings),
                   {terms, ranks})[0];
  const auto side = [&](Index number) {
    return converted(dropped(sliced(pairs, pairs.rank() - 1, {number, 1}), -1), array.type);
  };
  return {side(0), side(1)};
}

Array count_for_ranks(const Array& array, const Over& over) {
  return expanded(sum(logical_not(apply(Function::isnan, {array})), {over.axes}), -1).in_units("");
}

Array with_kept_axes(Array result, const Over& over, int first) {
  std::vector<int> axes = over.keeps_axes ? over.axes : std::vector<int>{};
  std::ranges::sort(axes);
  for (const int axis : axes) result = expanded(result, first + axis);
  return result;
}

Array median(const Array& array, const Over& over) {
  const Index terms = over.terms(array);
  if (terms == 0 && !array.is_complex()) return mean(array, over);
  const Array rank = array.builder->filled({1}, dtype::int64, Number::of_integer((terms - 1) / 2));
  const auto [lower, upper] = at_ranks(array, over, rank, true);
  const auto middle = [](const Array& side) { return as_floating(dropped(side, -1)); };
  return with_kept_axes(terms % 2 == 1 ? middle(lower) : (middle(lower) + middle(upper)) / 2, over)
      .in_units(array.units);
}

Array nanmedian(const Array& array, const Over& over) {
  if (!array.type.is_floating() || over.terms(array) == 0) return median(array, over);
  const Array count = count_for_ranks(array, over);
  const auto [lower, upper] = at_ranks(array, over, apply(Function::right_shift, {count - 1, 1}), false);
  const Array is_odd = apply(Function::equal, {apply(Function::bitwise_and, {count, 1}), 1});
  return with_kept_axes(dropped(where(is_odd, lower, (lower + upper) / 2), -1), over).in_units(array.units);
}

}  // namespace crunch::language
