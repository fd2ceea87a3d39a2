#include "engine/language/searching.hpp"

#include <fmt/core.h>

#include "engine/language/elementwise.hpp"
#include "engine/language/gathering.hpp"
#include "engine/language/reductions.hpp"
#include "engine/language/streamed_gather.hpp"
#include "engine/ops/indexing/interpolation.hpp"

namespace crunch::language {
namespace {

Array search_call(const Array& sorted, const Array& keys, bool is_right) {
  Builder& builder = *sorted.builder;
  return builder.call("searchsorted",
                      ops::make_search(builder.value_of(sorted), builder.value_of(keys), is_right),
                      {sorted, keys})[0];
}

/// Every `step`-th element says in which stretch a key lies, and only that stretch is then read for it.
Array searched_in_two_steps(const Array& sorted, const Array& keys, bool is_right, Index step) {
  const Index length = sorted.size();
  const Array stretches = search_call(sliced(sorted, 0, {step - 1, length / step, step}), keys, is_right);
  const Array starts = apply(Function::minimum, {stretches * step, length - step});
  return starts + search_call(gathered(sorted, starts, {.window = step}), keys, is_right);
}

Array with_rank(Array array, int rank) {
  while (array.rank() < rank) array = expanded(array, 0);
  return array;
}

Shape leading_axes(const Array& array) { return {array.shape().begin(), array.shape().end() - 1}; }

Shape common_rows(const Array& a, const Array& b) {
  const std::optional<Shape> rows = ops::broadcast(leading_axes(a), leading_axes(b));
  if (rows) return *rows;
  throw InputError(fmt::format("the rows of the shapes {} and {} don't broadcast", to_string(a.shape()),
                               to_string(b.shape())));
}

Array with_rows(const Array& array, Shape rows) {
  rows.push_back(array.extent(-1));
  return broadcast_to(array, rows);
}

/// The elements of each row at these `places` of its own, in double precision.
Array picked_from_rows(const Array& rows, const Array& places) {
  const int rank = std::max(rows.rank(), places.rank());
  const Array picked = rows.rank() == 1 || places.rank() == 1
                           ? taken(rows, places, rows.rank() - 1)
                           : taken_along_axis(with_rank(rows, rank), with_rank(places, rank), rank - 1);
  return converted(picked, dtype::float64).in_units("");
}

/// `interpolated`, by a search and the gathering of both neighbours.
Array between_neighbours(const Array& at, const Array& places, const Array& values, Beyond beyond) {
  const Index last = places.extent(-1) - 1;
  const Shape rows = common_rows(at, places);
  std::ignore = common_rows(with_rows(at, rows), values);
  const Array above =
      searched(places.rank() == 1 ? places : with_rows(places, rows), with_rows(at, rows), true);
  const Array low = apply(Function::maximum, {apply(Function::minimum, {above, last}) - 1, 0});
  const Array high = apply(Function::minimum, {low + 1, last});
  const Array x0 = picked_from_rows(places, low).arranged_as(Arrangement::bare);
  const Array x1 = picked_from_rows(places, high).arranged_as(Arrangement::bare);
  const Array y0 = picked_from_rows(values, low);
  const Array y1 = picked_from_rows(values, high);

  // As in NumPy, an infinite end gives NaN from its own side, and perhaps a value from the other.
  const Array slope = (y1 - y0) / (x1 - x0);
  const Array from_low = slope * (at - x0) + y0;
  const Array from_high = where(apply(Function::equal, {y0, y1}), y0, slope * (at - x1) + y1);
  Array result = where(apply(Function::isnan, {from_low}), from_high, from_low);
  result = where(apply(Function::less_equal, {x1, at}), y1,
                 where(apply(Function::less_equal, {at, x0}), y0, result));
  if (beyond.left) result = where(apply(Function::less, {at, x0}), *beyond.left, result);
  if (beyond.right) result = where(apply(Function::less, {x1, at}), *beyond.right, result);
  return last == 0 ? result : where(apply(Function::isnan, {at}), at, result);
}

}  // namespace

Array searched(const Array& sorted, const Array& keys, bool is_right) {
  Builder& builder = *sorted.builder;
  Type type = promoted(sorted.type, keys.type);
  if (type.is_complex) throw InputError("a search takes no complex numbers");
  if (!type.is_floating() && type != dtype::uint64) type = dtype::int64;
  if (sorted.size() == 0 || keys.size() == 0) return builder.constant(keys.shape(), dtype::int64, {});
  const Index step = std::min(sorted.size() * type.bytes() / builder.room + 1, sorted.size());
  if (sorted.rank() == 1 && step > 1 && !(is_at_hand(sorted) && step <= 3))
    return searched_in_two_steps(converted(sorted, type), converted(keys, type), is_right, step);
  return search_call(converted(sorted, type), converted(keys, type), is_right);
}

Array interpolated(const Array& x, const Array& places, const Array& values, Beyond beyond) {
  Builder& builder = *x.builder;
  const Index length = places.extent(-1);
  const bool is_one_table =
      places.rank() == 1 && values.rank() == 1 && 2 * length * Index{sizeof(double)} <= builder.room;
  if (x.rank() == 0 && !is_one_table)
    return dropped(interpolated(expanded(x, 0), places, values, beyond), -1);
  const auto wide = [](const Array& array) { return converted(array, dtype::float64).in_units(""); };
  const Array at = wide(x);
  const Array result =
      is_one_table
          ? builder.call("interp",
                         ops::make_interpolation(builder.value_of(at), length, beyond.left, beyond.right),
                         {at, wide(places), wide(values)})[0]
          : between_neighbours(at, places, values, beyond);
  if (length == 1) return result;
  // NumPy doesn't look whether the places rise, and gives numbers without a meaning.
  const int axis = places.rank() - 1;
  const Array falls =
      apply(Function::less, {sliced(places, axis, {1, length - 1}), sliced(places, axis, {0, length - 1})});
  return where(reduced(ops::Reduction::max, falls, {{axis}, axis > 0}), std::nan(""), result);
}

}  // namespace crunch::language
