#include "engine/language/assignment.hpp"

#include "base/axes/units.hpp"
#include "engine/language/alignment.hpp"
#include "engine/language/array_manipulation.hpp"
#include "engine/language/hyperslabs.hpp"
#include "engine/language/subscripts.hpp"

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

}  // namespace

Array assigned(const Array& array, const Object& key, const Object& value) {
  const Array stored = array.builder->array_of(value, array.type);
  if (!has_arrays(key)) return assigned_to_slices(array, key, stored);
  const Picking picking(array, key);
  const Array part = picking.part_with(stored);
  const bool is_all = subscripted(array, picking.slices()).view == array.view;
  return is_all ? part : assigned_to_slices(array, picking.slices(), part);
}

}  // namespace crunch::language
