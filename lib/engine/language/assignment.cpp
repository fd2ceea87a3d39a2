#include "engine/language/assignment.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/axes/units.hpp"
#include "engine/language/alignment.hpp"
#include "engine/language/array_manipulation.hpp"
#include "engine/language/elementwise.hpp"
#include "engine/language/hyperslabs.hpp"

namespace crunch::language {
namespace {

/// NumPy lets a value have more axes than its target, if the further ones have length 1.
Array with_at_most(int rank, Array value) {
  while (value.rank() > rank && value.extent(0) == 1) value = dropped(value, 0);
  return value;
}

/// `value` has the shape of `part`, which is a subscript of some array. This is the same value with that
/// array's axes: those of `None` are gone, those of integers are back, and the reversed ones are turned
/// round.
Array in_axes_of_base(const Array& value, const ops::View& part) {
  ops::View inverse{Shape(part.origin.size(), 1), Shape(value.rank()),
                    std::vector(part.origin.size(), Shape(value.rank()))};
  for (int axis = 0; axis < value.rank(); ++axis) {
    for (std::size_t from = 0; from < part.origin.size(); ++from) {
      const Index step = part.steps[axis][from];
      if (step == 0) continue;
      inverse.shape[from] = value.extent(axis);
      inverse.steps[from][axis] = step < 0 ? -1 : 1;
      inverse.origin[axis] = step < 0 ? value.extent(axis) - 1 : 0;
    }
  }
  return seen_through(value, select(whole(value.shape())), inverse);
}

Array assigned_to_slices(const Array& array, const Object& key, const Array& given) {
  Array frame = array;
  frame.view = ops::View::of_all(array.shape());
  const ops::View part = subscripted(frame, key).view;
  const Array value = with_at_most(static_cast<int>(part.shape.size()), given);
  const Array filling = broadcast_to(value, part.shape);
  if (filling.size() == 0) return array;
  require_aligned({subscripted(array, key), value});
  Array result = array.builder->patchwork.patched(array, reach_of_view(part), in_axes_of_base(filling, part));
  if (value.arrangement == Arrangement::transposed) result = result.arranged_as(Arrangement::transposed);
  result.is_from_matlab |= value.is_from_matlab;
  // A single number is taken to be in the array's units.
  const bool keeps_units =
      are_same_units(array.units, value.units) || (value.rank() == 0 && value.units.empty());
  return keeps_units ? result : result.in_units("");
}

/// `keys[at]` is the mask. It chooses within the part that the other keys pick.
Array assigned_to_mask(const Array& array, std::vector<Object> keys, Index at, const Array& given) {
  Array mask = array.builder->array_of(keys[at]);
  if (!mask.type.is_boolean())
    throw InputError(
        "an index is an integer, a slice, None, ... or a mask; lists of places are not supported");
  keys.insert(keys.erase(keys.begin() + at), mask.rank(), Object(Object::Sort::slice, {{}, {}, {}}));
  const Array part = subscripted(array, Object::tuple(keys));
  const auto gives_axis = [](const Object& key) { return key.is_none() || key.sort == Object::Sort::slice; };
  const auto end = keys.begin() + at + mask.rank();
  const bool is_after_ellipsis =
      std::ranges::count(keys.begin(), end, Object::Sort::ellipsis, &Object::sort) > 0;
  const auto later_axes =
      static_cast<int>(is_after_ellipsis ? std::count_if(end, keys.end(), gives_axis)
                                         : part.rank() - std::count_if(keys.begin(), end, gives_axis));
  const Shape masked(part.shape().end() - later_axes - mask.rank(), part.shape().end() - later_axes);
  if (masked != mask.shape()) {
    throw InputError(fmt::format("a mask of the shape {} doesn't suit axes of the shape {}",
                                 to_string(mask.shape()), to_string(masked)));
  }
  const Array value = with_at_most(later_axes, given);
  if (value.rank() > later_axes)
    throw InputError("a value that varies along a mask, or along the axes before it, is not supported");
  const Shape later(part.shape().end() - later_axes, part.shape().end());
  if (ops::broadcast(value.shape(), later) != later) {
    throw InputError(
        fmt::format("the shape {} doesn't broadcast to {}", to_string(value.shape()), to_string(later)));
  }
  for (int axis = 0; axis < later_axes; ++axis) mask = expanded(mask, -1);
  const bool is_bare_number = value.rank() == 0 && value.units.empty();
  const Array chosen = where(mask, is_bare_number ? value.in_units(part.units) : value, part);
  return part.view == array.view ? chosen : assigned_to_slices(array, Object::tuple(keys), chosen);
}

}  // namespace

Array assigned(const Array& array, const Object& key, const Object& value) {
  const std::vector<Object> keys =
      key.sort == Object::Sort::tuple && !key.is_list ? key.items : std::vector{key};
  const auto mask = std::ranges::find_if(
      keys, [](const Object& one) { return one.is_array() || one.sort == Object::Sort::tuple; });
  const Array stored = array.builder->array_of(value, array.type);
  return mask == keys.end() ? assigned_to_slices(array, key, stored)
                            : assigned_to_mask(array, keys, mask - keys.begin(), stored);
}

}  // namespace crunch::language
