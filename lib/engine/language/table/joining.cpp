// What joins arrays, splits them, or repeats them.

#include <fmt/core.h>

#include <algorithm>

#include "engine/language/array_manipulation.hpp"
#include "engine/language/asking.hpp"
#include "engine/language/elementwise.hpp"
#include "engine/language/function_table.hpp"
#include "engine/language/gathering.hpp"
#include "engine/language/reductions.hpp"
#include "engine/language/scans.hpp"
#include "engine/language/searching.hpp"
#include "engine/language/syntax.hpp"

namespace crunch::language {
namespace {

Object list_of(std::vector<Object> items) {
  Object list = Object::tuple(std::move(items));
  list.is_list = true;
  return list;
}

Index require_few_parts(Index count) {
  if (count > most_values) throw InputError("an array can't be split into more than a million parts");
  return count;
}

std::vector<Object> layers_along(const Array& array, Index axis) {
  const int along = axis_within(axis, array.rank());
  std::vector<Object> layers;
  for (Index i = 0; i < require_few_parts(array.extent(along)); ++i)
    layers.emplace_back(dropped(sliced(array, along, {i, 1}), along));
  return layers;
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

Array joined(Builder& builder, const Object& arrays, const Object& axis) {
  if (arrays.is_array() || (arrays.sort == Object::Sort::uneven_files && !axis.is_none()))
    return joined_layers(arrays.array, axis);
  if (!axis.is_none()) return concatenated(builder, arrays.sequence(), axis.integer());
  std::vector<Object> flat;
  for (const Object& object : arrays.sequence()) flat.emplace_back(reshaped(builder.array_of(object), {-1}));
  return concatenated(builder, flat, 0);
}

Object concatenate(const Given& given) { return joined(given.builder, given["arrays"], given["axis"]); }

Object stack(const Given& given) {
  const Object& arrays = given["arrays"];
  if (arrays.is_array()) return moved_axes(arrays.array, {0}, {given["axis"].integer()});
  return stacked(given.builder, arrays.sequence(), given["axis"].integer());
}

/// Where a function adds axes to an array with this many: at each of these places, in turn.
using NewAxes = Shape (*)(int rank);

Shape for_one_axis(int rank) { return Shape(rank < 1 ? 1 : 0); }
Shape for_two_axes(int rank) { return Shape(std::max(2 - rank, 0)); }
Shape for_three_axes(int rank) {
  return rank == 0 ? Shape{0, 0, 0} : rank == 1 ? Shape{0, 2} : Shape(rank == 2 ? 1 : 0, 2);
}
Shape for_columns(int rank) { return rank == 0 ? Shape{0, 0} : Shape(rank == 1 ? 1 : 0, 1); }

/// The first `kept` axes don't count.
Array with_new_axes(Array array, NewAxes new_axes, int kept = 0) {
  for (const Index axis : new_axes(array.rank() - kept)) array = expanded(array, axis + kept);
  return array;
}

Definition at_least(const std::string& name, const char* help, NewAxes new_axes) {
  return {name + "(*arys)", help,
          [=](const Given& given) {
            Object all = given["arys"];
            for (Object& one : all.items) one = with_new_axes(given.builder.array_of(one), new_axes);
            return all.items.size() == 1 ? all.items[0] : all;
          },
          Sharing::as_views};
}

/// Vectors have no other axis than 0 to be joined along.
Definition stacking(const std::string& name, const char* help, NewAxes new_axes, int axis) {
  return {name + "(tup)", help, [=](const Given& given) {
            if (given["tup"].is_array()) {
              if (given["tup"].array.rank() == 0) throw InputError("a single number has no layers to join");
              const Array layers = with_new_axes(given["tup"].array, new_axes, 1);
              return joined_layers(layers, layers.rank() == 2 ? 0 : axis);
            }
            std::vector<Object> parts = given["tup"].sequence();
            for (Object& part : parts) part = with_new_axes(given.builder.array_of(part), new_axes);
            return concatenated(given.builder, parts,
                                !parts.empty() && parts[0].array.rank() == 1 ? 0 : axis);
          }};
}

Object split_along(const Array& array, const Object& cuts, Index axis, bool needs_equal_parts) {
  const int along = axis_within(axis, array.rank());
  const Index length = array.extent(along);
  Shape ends = cuts.integers();
  if (cuts.sort != Object::Sort::tuple) {
    const Index count = require_few_parts(ends[0]);
    if (count < 1 || (needs_equal_parts && length % count != 0))
      throw InputError(fmt::format("an axis of length {} can't be split into {} equal parts", length, count));
    ends.clear();
    for (Index i = 1; i < count; ++i) ends.push_back(i * (length / count) + std::min(i, length % count));
  }
  ends.push_back(length);
  std::vector<Object> parts;
  Index start = 0;
  for (const Index end : ends) {
    const Object slice(Object::Sort::slice, {std::exchange(start, end), end, {}});
    parts.emplace_back(sliced(array, along, picked_by(slice, length)));
  }
  return list_of(std::move(parts));
}

Definition splitting(const std::string& name, const char* help, bool needs_equal_parts) {
  return {name + "(ary, indices_or_sections, axis=0)", help,
          [=](const Given& given) {
            return split_along(given.array("ary"), given["indices_or_sections"], given["axis"].integer(),
                               needs_equal_parts);
          },
          Sharing::as_views};
}

Definition splitting_along(const std::string& name, const char* help, int axis, int least_rank) {
  return {name + "(ary, indices_or_sections)", help,
          [=](const Given& given) {
            const Array array = given.array("ary");
            if (array.rank() < least_rank)
              throw InputError(fmt::format("{} needs at least {} axes", name, least_rank));
            return split_along(array, given["indices_or_sections"], std::min(axis, array.rank() - 1), true);
          },
          Sharing::as_views};
}

/// The places among `length` that an integer, a list of them or a slice of the step 1 names, as runs in
/// order.
std::map<Index, Index> runs_named(const Object& places, Index length) {
  if (places.sort == Object::Sort::slice) {
    const Picked picked = picked_by(places, length);
    if (picked.step != 1) throw InputError("delete supports only slices of the step 1");
    return picked.count == 0 ? std::map<Index, Index>{}
                             : std::map<Index, Index>{{picked.start, picked.count}};
  }
  std::map<Index, Index> runs;
  for (const Object& place : places.sort == Object::Sort::tuple ? places.items : std::vector{places}) {
    if (!place.is_number() || place.number.sort != Number::Sort::integer)
      throw InputError("delete supports only constant integers, and not " + place.describe());
    if (place.integer() < -length || place.integer() >= length)
      throw InputError(fmt::format("the index {} is outside an axis of length {}", place.integer(), length));
    runs[(place.integer() + length) % length] = 1;
  }
  return runs;
}

Object delete_places(const Given& given) {
  const Array array = given["axis"].is_none() ? reshaped(given.array("arr"), {-1}) : given.array("arr");
  const int axis = axis_within(given["axis"].integer_if_given().value_or(0), array.rank());
  std::vector<Object> parts;
  Index start = 0;
  for (const auto& [first, count] : runs_named(given["obj"], array.extent(axis))) {
    parts.emplace_back(sliced(array, axis, {start, first - start}));
    start = first + count;
  }
  parts.emplace_back(sliced(array, axis, {start, array.extent(axis) - start}));
  return concatenated(given.builder, parts, axis);
}

/// Lists `depth` deep are joined along the axis `-depth`.
Array joined_blocks(Builder& builder, const Object& blocks, int depth, int rank) {
  if (blocks.is_list != (depth > 0) || (depth == 0 && blocks.sort == Object::Sort::tuple))
    throw InputError("block takes lists, not tuples, and all nested equally deep");
  if (depth == 0) {
    Array array = builder.array_of(blocks);
    while (array.rank() < rank) array = expanded(array, 0);
    return array;
  }
  std::vector<Object> parts;
  for (const Object& item : blocks.items) parts.emplace_back(joined_blocks(builder, item, depth - 1, rank));
  return concatenated(builder, parts, -depth);
}

int highest_rank(const Object& blocks) {
  int rank = blocks.is_array() ? blocks.array.rank() : 0;
  for (const Object& item : blocks.items) rank = std::max(rank, highest_rank(item));
  return rank;
}

Object block(const Given& given) {
  const Object& blocks = given["arrays"];
  int depth = 0;
  for (const Object* first = &blocks; first->is_list && !first->items.empty(); first = first->items.data())
    ++depth;
  return joined_blocks(given.builder, blocks, depth, std::max(depth, highest_rank(blocks)));
}

/// Each axis has its count of copies, of all of it or else of each element.
Array repeated(Array array, const Shape& counts, bool repeats_elements) {
  Shape shape = array.shape();
  for (int axis = array.rank() - 1; axis >= 0; --axis) {
    if (counts[axis] < 0) throw InputError("a count of copies must not be negative");
    if (counts[axis] == 1) continue;
    shape[axis] = saturated_product({shape[axis], counts[axis]});
    const int copies = repeats_elements ? axis + 1 : axis;
    array = sliced(expanded(array, copies), copies, {0, counts[axis], 0});
  }
  return reshaped(array, require_possible(shape));
}

Object tile(const Given& given) {
  Array a = given.array("A");
  Shape counts = given["reps"].integers();
  while (a.rank() < std::ssize(counts)) a = expanded(a, 0);
  counts.insert(counts.begin(), a.rank() - counts.size(), 1);
  // A reshape would need a long axis whole, so its copies are laid end to end instead.
  constexpr Index long_axis = 1 << 16;
  constexpr Index most_joined = 1024;
  for (int axis = 0; axis < a.rank(); ++axis) {
    if (a.extent(axis) > long_axis && counts[axis] > 1 && counts[axis] <= most_joined)
      a = concatenated(given.builder, std::vector<Object>(std::exchange(counts[axis], 1), a), axis);
  }
  return repeated(a, counts, false);
}

/// Each place of the result finds its element by a search among the running sums of the `counts`.
Array unevenly_repeated(const Array& a, int axis, const Array& counts) {
  Builder& builder = *a.builder;
  if (counts.shape() != Shape{a.extent(axis)} || counts.size() == 0)
    throw InputError("repeat takes one count, or one for each place of the axis");
  const Array each = converted(as_indices(counts), dtype::int64);
  const std::vector<Index> facts =
      asked_integers(stacked(builder, {reduced(ops::Reduction::min, each, {{0}}), sum(each, {{0}})}, 0));
  if (facts[0] < 0) throw InputError("no count may be negative");
  return taken(a, searched(running_sums(each, 0), ramp(builder, facts[1]), true), axis);
}

Object repeat(const Given& given) {
  const Object& repeats = given["repeats"];
  const bool is_flat = given["axis"].is_none() || given.array("a").rank() == 0;
  const Array a = is_flat ? reshaped(given.array("a"), {-1}) : given.array("a");
  const int axis = axis_within(given["axis"].integer_if_given().value_or(0), a.rank());
  if (!repeats.is_number() && given.array("repeats").size() != 1)
    return unevenly_repeated(a, axis, given.array("repeats"));
  Shape counts(a.rank(), 1);
  counts[axis] = repeats.is_array() ? asked_integer(as_indices(repeats.array)) : repeats.integers()[0];
  return repeated(a, counts, true);
}

Object insert_at(const Given& given) {
  const bool is_flat = given["axis"].is_none();
  const Array array = is_flat ? reshaped(given.array("arr"), {-1}) : given.array("arr");
  const int axis = axis_within(is_flat ? 0 : given["axis"].integer(), array.rank());
  const Index length = array.extent(axis);
  const Index place = given["obj"].integer() + (given["obj"].integer() < 0 ? length : 0);
  if (place < 0 || place > length)
    throw InputError(fmt::format("an axis of length {} has no place {}", length, given["obj"].integer()));
  Array values = given.builder.array_of(given["values"], array.type);
  while (values.rank() < array.rank()) values = expanded(values, 0);
  values = moved_axes(values, {0}, {axis});
  Shape shape = array.shape();
  shape[axis] = values.extent(axis);
  return concatenated(given.builder,
                      {sliced(array, axis, {0, place}), broadcast_to(values, shape),
                       sliced(array, axis, {place, length - place})},
                      axis);
}

}  // namespace

Chapter joining_chapter() {
  using G = const Given&;
  return {"Joining and splitting",
          {{"concatenate(arrays, axis=0, !out=None, !dtype=None)",
            "Joined along an axis: some arrays, the layers of one, or many files", concatenate},
           {"concat(arrays, axis=0)", "The same", concatenate},
           {"append(arr, values, axis=None)", "The same, of two arrays",
            [](G given) {
              return joined(given.builder, Object::tuple({given["arr"], given["values"]}), given["axis"]);
            }},
           {"stack(arrays, axis=0, !out=None, !dtype=None)", "Joined along a new axis", stack},
           stacking("vstack", "Joined along the first axis, with vectors as rows", for_two_axes, 0),
           stacking("hstack", "Joined along the second axis, or vectors end to end", for_one_axis, 1),
           stacking("column_stack", "Joined along the second axis, with vectors as columns", for_columns, 1),
           stacking("dstack", "Joined along the third axis", for_three_axes, 2),
           {"block(arrays)", "Joined as nested lists arrange them", block},
           {"insert(arr, obj, values, axis=None)", "With values before one constant place", insert_at},
           {"delete(arr, obj, axis=None)", "Without these constant places along an axis", delete_places},
           at_least("atleast_1d", "With at least one axis", for_one_axis),
           at_least("atleast_2d", "With at least two", for_two_axes),
           at_least("atleast_3d", "With at least three", for_three_axes),
           splitting("split", "So many equal parts, or the parts between these places", true),
           splitting("array_split", "The same, but the first parts may be one longer", false),
           splitting_along("vsplit", "split, along the first axis", 0, 2),
           splitting_along("hsplit", "split, along the second axis or along a vector", 1, 1),
           splitting_along("dsplit", "split, along the third axis", 2, 3),
           {"unstack(x, axis=0)", "The layers along an axis",
            [](G given) { return Object::tuple(layers_along(given.array("x"), given["axis"].integer())); },
            Sharing::as_views},
           {"tile(A, reps)", "Copies of the whole, side by side", tile},
           {"repeat(a, repeats, axis=None)",
            "So many copies of each element, by one count or by one for each", repeat}}};
}

}  // namespace crunch::language
