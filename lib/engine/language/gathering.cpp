#include "engine/language/gathering.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "engine/language/elementwise.hpp"
#include "engine/language/reductions.hpp"
#include "engine/language/streamed_gather.hpp"

namespace crunch::language {
namespace {

/// The places of a few indices whose values need no pass. Nothing for any others.
std::optional<std::vector<Index>> known_places(const Array& indices, Index length,
                                               bool takes_negative = true) {
  std::optional<std::vector<Index>> places = integers_at_hand(indices);
  if (!places) return std::nullopt;
  for (Index& place : *places) {
    if (place < (takes_negative ? -length : 0) || place >= length)
      ops::IndexCheck{length, takes_negative}.refuse(place);
    if (place < 0) place += length;
  }
  return places;
}

/// If `array` is a sliding window view whose windows begin along `axis`: the axis that runs within them.
std::optional<int> axis_within_windows(const Array& array, int axis) {
  const Shape& step = array.view.steps[axis];
  for (int other = 0; other < array.rank() && step != Shape(step.size()); ++other) {
    if (other != axis && array.extent(other) > 1 && array.view.steps[other] == step) return other;
  }
  return std::nullopt;
}

/// Takes the windows from the array that they are a view of, in which each element is only once.
Array taken_from_windows(const Array& windows, const Array& indices, int axis, int within) {
  const Index width = windows.extent(within);
  Array signal = windows;
  signal.view.shape[axis] += width - 1;
  const int along = within < axis ? axis - 1 : axis;
  const Array result = gathered(dropped(signal, within), indices, {.axis = along, .window = width});
  return moved_axes(result, {along + indices.rank()}, {within < axis ? within : within + indices.rank() - 1});
}

/// If `indices` were written as `starts[..., None] + arange(a, b)`, and none of them is negative or too
/// large: the first of each window. That spares an index of eight bytes for each element.
std::optional<Array> window_starts(const Array& indices, Index length) {
  constexpr Index worth_asking = 1 << 16;
  Builder& builder = *indices.builder;
  const auto origin = builder.graph().origin(indices.base);
  if (!origin || indices.rank() < 2 || indices.size() < worth_asking || !builder.is_whole(indices))
    return std::nullopt;
  const graph::Call sum = builder.graph().calls()[*origin];
  if (!sum.name.starts_with("add on line") || sum.operands.size() != 2) return std::nullopt;
  const Index width = indices.extent(-1);
  Array starts = builder.whole_array(sum.operands[0]);
  Array offsets = builder.whole_array(sum.operands[1]);
  if (starts.rank() == 0 || offsets.rank() == 0 || width < 2 || width > worth_asking) return std::nullopt;
  if (starts.extent(-1) != 1) std::swap(starts, offsets);
  if (starts.extent(-1) != 1 || starts.rank() != indices.rank() || offsets.size() != width)
    return std::nullopt;
  const std::vector<Index> steps = asked_integers(offsets);
  for (Index i = 1; i < width; ++i) {
    if (Integer{steps[i]} - steps[0] != i) return std::nullopt;
  }
  starts = dropped(starts, -1) + steps[0];
  const Over all = over_given(starts, {}, Object::truth(false));
  const std::vector<Index> ends = asked_integers(stacked(
      builder, {reduced(ops::Reduction::min, starts, all), reduced(ops::Reduction::max, starts, all)}, 0));
  return ends[0] >= 0 && ends[1] <= length - width ? std::optional(starts) : std::nullopt;
}

/// Nothing if there would be more than `most`.
std::optional<std::vector<Picked>> slices_through(const std::vector<Index>& places, std::size_t most) {
  std::vector<Picked> slices;
  for (const Index place : places) {
    Picked* const last = slices.empty() ? nullptr : &slices.back();
    if (last != nullptr && last->count == 1 && place != last->start) last->step = place - last->start;
    if (last != nullptr && place == last->start + last->count * last->step) {
      ++last->count;
    } else if (slices.size() < most) {
      slices.push_back({place, 1});
    } else {
      return std::nullopt;
    }
  }
  return slices;
}

}  // namespace

Array as_indices(const Array& array) {
  if (!array.type.is_integer() && array.size() > 0)
    throw InputError(fmt::format("indices must be integers, and not {}", numpy_name(array.type)));
  return converted(array, dtype::int64).in_units("");
}

Array checked_places(const Array& indices, Index length, bool takes_negative) {
  const Array wide = as_indices(indices);
  if (wide.size() == 0 || (known_places(indices, length, takes_negative) && !takes_negative)) return wide;
  Builder& builder = *indices.builder;
  return builder.call("indices",
                      ops::make_index_check(builder.value_of(wide), {length, takes_negative, builder.line}),
                      {wide})[0];
}

std::optional<std::vector<Picked>> as_slices(const Array& indices, Index length, std::size_t most) {
  const auto places = known_places(indices, length);
  return places && indices.rank() == 1 ? slices_through(*places, most) : std::nullopt;
}

std::optional<Axis> picked_axis(const Array& array, int axis, const Array& picks) {
  constexpr std::size_t most_slices = 1024;
  constexpr Index longest_mask = 1 << 20;
  const Axis source = array.builder->axes_of(array)[axis];
  if ((!source.type && !source.origins) || picks.rank() != 1) return std::nullopt;
  std::optional<std::vector<Picked>> slices = as_slices(picks, source.length, most_slices);
  if (picks.type.is_boolean() && picks.size() <= longest_mask) {
    std::vector<Index> hits;
    for (Index place = 0; const c128 truth : asked_values(picks)) {
      if (truth.re != 0) hits.push_back(place);
      ++place;
    }
    slices = slices_through(hits, most_slices);
  }
  if (!slices || slices->empty()) return std::nullopt;
  Axes parts;
  for (const Picked& slice : *slices) parts.push_back(source.sliced(slice.start, slice.count, slice.step));
  Axis joined = joined_axes(parts);
  joined.is_rearranged = true;
  return joined;
}

Array with_axis(const Array& array, int axis, const std::optional<Axis>& picked) {
  if (!picked || array.size() == 0) return array;
  Axes axes = array.builder->axes_of(array);
  axes[axis] = *picked;
  return array.builder->with_axes(array, std::move(axes));
}

Array taken(const Array& array, const Array& indices, int axis, int axes) {
  constexpr std::size_t few_slices = 2;
  Builder& builder = *array.builder;
  const Array wide = as_indices(indices);
  Shape shape = array.shape();
  const Index length = element_count({shape.begin() + axis, shape.begin() + axis + axes});
  shape.insert(shape.erase(shape.begin() + axis, shape.begin() + axis + axes), wide.shape().begin(),
               wide.shape().end());
  if (length == 0 && wide.size() > 0) throw InputError("nothing can be taken from an axis of length 0");
  const auto slices = as_slices(indices, length, few_slices);
  if (element_count(require_possible(shape)) == 0)
    return builder.constant(shape, array.type, {}).in_units(array.units);
  if (axes > 1) return gathered(array, wide, {.axis = axis, .axes = axes});
  if (slices) {
    std::vector<Object> parts;
    for (const Picked& slice : *slices) parts.emplace_back(sliced(array, axis, slice));
    return concatenated(builder, parts, axis);
  }
  if (const auto within = axis_within_windows(array, axis))
    return taken_from_windows(array, wide, axis, *within);
  if (const auto starts = window_starts(wide, length))
    return gathered(array, *starts, {.axis = axis, .window = wide.extent(-1)});
  return with_axis(gathered(array, wide, {.axis = axis}), axis, picked_axis(array, axis, indices));
}

Array taken_along_axis(const Array& array, const Array& indices, int axis) {
  if (indices.rank() != array.rank()) throw InputError("the indices must have as many axes as the array");
  Shape own = array.shape();
  own[axis] = indices.extent(axis);
  const std::optional<Shape> shape = ops::broadcast(own, indices.shape());
  if (!shape) {
    throw InputError(fmt::format("indices of the shape {} don't suit the shape {}",
                                 to_string(indices.shape()), to_string(array.shape())));
  }
  Builder& builder = *array.builder;
  const Array wide = as_indices(indices);
  const Index length = array.extent(axis);
  if (element_count(*shape) == 0) return builder.constant(*shape, array.type, {}).in_units(array.units);
  if (length == 0) throw InputError("nothing can be taken from an axis of length 0");
  own = *shape;
  own[axis] = length;
  if (own == array.shape() && length * array.type.bytes() <= builder.room)
    return gather_call(array, broadcast_to(wide, *shape), {.axis = axis, .is_along_axis = true});
  const Shape strides = dense_strides(array.shape());
  Array flat = checked_places(wide, length) * strides[axis];
  for (int other = 0; other < array.rank(); ++other) {
    if (other != axis)
      flat = flat + along_axis(ramp(builder, array.extent(other)) * strides[other], other, array.rank());
  }
  return taken(array, flat, 0, array.rank());
}

}  // namespace crunch::language
