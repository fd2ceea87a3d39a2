#include "engine/language/subscripts.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "engine/language/alignment.hpp"
#include "engine/language/assignment.hpp"
#include "engine/language/elementwise.hpp"
#include "engine/language/gathering.hpp"
#include "engine/language/masks.hpp"
#include "engine/ops/indexing/scatter.hpp"

namespace crunch::language {
namespace {

std::vector<Object> entries_of(const Object& key) {
  return key.sort == Object::Sort::tuple && !key.is_list ? key.items : std::vector{key};
}

bool is_pick(const Object& entry) {
  if (entry.is_array()) return entry.array.rank() > 0 || entry.array.type.is_boolean();
  return entry.sort == Object::Sort::tuple ||
         (entry.is_number() && entry.number.sort == Number::Sort::boolean);
}

/// How many of an array's axes an entry of its key takes.
int axes_taken_by(const Object& entry) {
  if (entry.is_none() || entry.sort == Object::Sort::ellipsis) return 0;
  return entry.is_array() && entry.array.type.is_boolean() ? entry.array.rank() : 1;
}

Shape axes_from(Index first, Index count) {
  Shape axes = all_axes(count);
  for (Index& axis : axes) axis += first;
  return axes;
}

/// `shape` with `middle` in place of so many axes from `axis` on.
Shape spliced(Shape shape, int axis, std::size_t axes, const Shape& middle) {
  shape.insert(shape.erase(shape.begin() + axis, shape.begin() + axis + static_cast<Index>(axes)),
               middle.begin(), middle.end());
  return shape;
}

}  // namespace

bool has_arrays(const Object& key) {
  return key.sort == Object::Sort::tuple && !key.is_list ? std::ranges::any_of(key.items, is_pick)
                                                         : is_pick(key);
}

Picking::Picking(const Array& array, const Object& key) : slices_(Object::tuple({})) {
  std::vector<Object> entries = entries_of(key);
  int left_over = array.rank();
  for (Object& entry : entries) {
    if (is_pick(entry)) entry = array.builder->array_of(entry);
    left_over -= axes_taken_by(entry);
  }
  Shape unsliced;
  int axis = 0;
  for (const Object& entry : entries) {
    const bool is_ellipsis = entry.sort == Object::Sort::ellipsis;
    const bool is_sliced = is_ellipsis || entry.is_none() || entry.sort == Object::Sort::slice;
    if (!is_sliced) unsliced.push_back(&entry - entries.data());
    if (!is_pick(entry)) {
      slices_.items.push_back(entry);
      axis += is_ellipsis ? left_over : is_sliced ? 1 : 0;
      continue;
    }
    // A single truth is a mask of a new axis.
    const bool is_single = entry.array.rank() == 0;
    const int axes = std::max(axes_taken_by(entry), 1);
    picks_.push_back({is_single ? expanded(entry.array, 0) : entry.array, axes});
    for (int i = 0; i < axes; ++i) {
      slices_.items.push_back(is_single ? Object() : Object(Object::Sort::slice, {{}, {}, {}}));
      picked_.push_back(axis++);
    }
  }
  comes_first_ = unsliced.back() - unsliced.front() >= std::ssize(unsliced);
  const Array part = subscripted(array, slices_);
  axis_ = static_cast<int>(picked_[0]);
  source_ = moved_axes(part, picked_, axes_from(axis_, std::ssize(picked_)));
  auto extent = source_.shape().begin() + axis_;
  for (const Pick& pick : picks_) {
    const Shape own(extent, extent + pick.axes);
    if (pick.is_mask() && pick.array.shape() != own) {
      throw InputError(fmt::format("a mask of the shape {} doesn't suit axes of the shape {}",
                                   to_string(pick.array.shape()), to_string(own)));
    }
    std::vector<AxisPair> pairs;
    for (int i = 0; i < pick.axes && pick.is_mask(); ++i)
      pairs.push_back({static_cast<int>(extent - source_.shape().begin()) + i, i});
    require_aligned(source_, pick.array, pairs);
    extent += pick.axes;
  }
}

Shape Picking::picked_shape() const {
  return {source_.shape().begin() + axis_, source_.shape().end() - later_axes()};
}

const Array* Picking::only_mask() const {
  return picks_.size() == 1 && picks_[0].is_mask() ? &picks_[0].array : nullptr;
}

Array Picking::flat_indices() const {
  const Shape extents = picked_shape();
  auto extent = extents.begin();
  // NumPy checks no index if another one is empty.
  const bool picks_nothing =
      std::ranges::any_of(picks_, [](const Pick& pick) { return !pick.is_mask() && pick.array.size() == 0; });
  std::optional<Array> flat;
  for (const Pick& pick : picks_) {
    const Index length = element_count({extent, extent + pick.axes});
    extent += pick.axes;
    const Array places = pick.is_mask()  ? flat_hits(pick.array)
                         : picks_nothing ? as_indices(pick.array)
                                         : checked_places(pick.array, length);
    if (flat && !ops::broadcast(flat->shape(), places.shape())) {
      throw InputError(fmt::format("indices of the shapes {} and {} don't broadcast",
                                   to_string(flat->shape()), to_string(places.shape())));
    }
    flat = flat ? *flat * length + places.arranged_as(Arrangement::bare) : places;
  }
  return flat.value();
}

Array Picking::read() const {
  const Array* const mask = only_mask();
  const std::optional<Axis> picked = mask != nullptr ? picked_axis(source_, axis_, *mask) : std::nullopt;
  if (mask != nullptr && mask->rank() == source_.rank())
    return with_axis(selected(source_, *mask), 0, picked);
  const Array indices = picks_.size() == 1 && mask == nullptr ? picks_[0].array : flat_indices();
  const Array result =
      with_axis(taken(source_, indices, axis_, static_cast<int>(picked_.size())), axis_, picked);
  if (!comes_first_) return result;
  return moved_axes(result, axes_from(axis_, indices.rank()), all_axes(indices.rank()));
}

Array Picking::lined_up(Array value, int rank) const {
  const int all = axis_ + rank + later_axes();
  // NumPy lets a value have more axes than its target, if the further ones have length 1.
  while (value.rank() > all && value.extent(0) == 1) value = dropped(value, 0);
  if (value.rank() > all)
    throw InputError(fmt::format("the shape {} has too many axes for its target", to_string(value.shape())));
  while (value.rank() < all) value = expanded(value, 0);
  return comes_first_ ? moved_axes(value, all_axes(rank), axes_from(axis_, rank)) : value;
}

Array Picking::part_with(const Array& value) const {
  return moved_axes(source_with(value), axes_from(axis_, std::ssize(picked_)), picked_);
}

Array Picking::source_with(const Array& given) const {
  Builder& builder = *source_.builder;
  const Array* const mask = only_mask();
  if (mask != nullptr && lined_up(given, 1).extent(axis_) == 1) {
    // Every hit gets the same, so they need not be counted.
    const Array same = lined_up(given, 1);
    std::ignore = broadcast_to(same, spliced(source_.shape(), axis_, picked_.size(), {1}));
    Array value = reshaped(same, spliced(same.shape(), axis_, 1, Shape(picked_.size(), 1)));
    if (given.rank() == 0) value = given.in_units(given.units.empty() ? source_.units : given.units);
    return where(reshaped(*mask, spliced(Shape(later_axes(), 1), 0, 0, mask->shape())), value, source_);
  }
  // A loop that assigns to a few places must not copy the array in each round.
  constexpr std::size_t few_slices = 8;
  if (picks_.size() == 1 && mask == nullptr) {
    if (const auto slices = as_slices(picks_[0].array, source_.extent(axis_), few_slices))
      return source_with_slices(*slices, given);
  }
  const bool is_elementwise = mask != nullptr && mask->rank() == source_.rank();
  const Array result = is_elementwise
                           ? placed(source_, *mask, broadcast_to(lined_up(given, 1), {hit_count(*mask)}))
                           : source_with_rows(flat_indices(), given);
  const bool keeps_units = given.units == source_.units || (given.rank() == 0 && given.units.empty());
  Array named = builder.with_axes_of(result, source_).in_units(keeps_units ? source_.units : "");
  named.arrangement = source_.arrangement;
  return named;
}

Array Picking::source_with_slices(const std::vector<Picked>& slices, const Array& given) const {
  const Array values =
      broadcast_to(lined_up(given, 1), spliced(source_.shape(), axis_, 1, picks_[0].array.shape()));
  Array result = source_;
  Index done = 0;
  for (const auto& [start, count, step] : slices) {
    const Index stop = start + count * step;
    std::vector<Object> key(axis_, Object(Object::Sort::slice, {{}, {}, {}}));
    key.push_back(Object(Object::Sort::slice, {start, stop < 0 ? Object() : stop, step}));
    result = assigned(
        result, Object::tuple(key),
        given.rank() == 0 ? given : sliced(values, axis_, {std::exchange(done, done + count), count}));
  }
  return result;
}

Array Picking::source_with_rows(const Array& flat, const Array& given) const {
  Builder& builder = *source_.builder;
  const Array value = lined_up(given, flat.rank());
  const Array for_each = broadcast_to(value, spliced(source_.shape(), axis_, picked_.size(), flat.shape()));
  if (for_each.size() == 0) return source_;
  if (source_.size() == 0) throw InputError("nothing can be assigned along an axis of length 0");
  const auto first = value.shape().begin() + axis_;
  const bool has_one_value = element_count({first, first + flat.rank()}) == 1;
  const Index count = has_one_value ? 1 : flat.size();
  const Shape shape = spliced(source_.shape(), axis_, picked_.size(), {count});
  const Array values =
      has_one_value ? broadcast_to(reshaped(value, spliced(value.shape(), axis_, flat.rank(), {1})), shape)
                    : reshaped(for_each, shape);
  const Array scattered =
      builder.call("assign",
                   ops::make_scatter(builder.value_of(source_), builder.value_of(flat),
                                     builder.value_of(values), axis_, static_cast<int>(picked_.size())),
                   {source_, flat, values})[0];
  // The smallest slab of a scatter has all values of one outer place, and one place of the first picked axis.
  const Index row = element_count({shape.begin() + axis_ + 1, shape.end()});
  const Index least_held = element_count(picked_shape()) / source_.extent(axis_);
  if ((count + least_held) * row * source_.type.bytes() <= builder.room) return scattered;
  return builder.in_place_of(scattered, source_with_last_writers(flat, values));
}

/// Each place gathers the value of the last index that names it, so the values can stream.
Array Picking::source_with_last_writers(const Array& flat, const Array& values) const {
  Builder& builder = *source_.builder;
  const Shape extents = picked_shape();
  const Array writers = unflattened(
      builder.call("assign", ops::make_last_writers(builder.value_of(flat), element_count(extents)),
                   {flat})[0],
      extents);
  const Array value =
      values.extent(axis_) == 1
          ? reshaped(values, spliced(values.shape(), axis_, 1, Shape(extents.size(), 1)))
          : taken(values, apply(Function::maximum, {converted(writers, dtype::int64) - 1, 0}), axis_);
  const Array is_written =
      reshaped(converted(writers, dtype::boolean), spliced(Shape(later_axes(), 1), 0, 0, extents));
  const auto bare = [](const Array& array) { return array.in_units("").arranged_as(Arrangement::bare); };
  return where(bare(is_written), bare(value), bare(source_));
}

}  // namespace crunch::language
