#include "engine/language/searching.hpp"

#include <fmt/core.h>

#include "engine/language/elementwise.hpp"
#include "engine/language/gathering.hpp"
#include "engine/language/reductions.hpp"
#include "engine/language/streamed_gather.hpp"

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

/// The elements of each row at these `places` of its own.
Array picked_from_rows(const Array& rows, const Array& places) {
  const int rank = std::max(rows.rank(), places.rank());
  return rows.rank() == 1 || places.rank() == 1
             ? taken(rows, places, rows.rank() - 1)
             : taken_along_axis(with_rank(rows, rank), with_rank(places, rank), rank - 1);
}

Array interpolation_call(const Array& at, const Array& above, const Array& places, const Array& values,
                         ops::Beyond beyond) {
  Builder& builder = *at.builder;
  return builder.call("interp",
                      ops::make_interpolation(builder.value_of(at), builder.value_of(places),
                                              builder.value_of(values), beyond),
                      {at, above, places, values})[0];
}

/// For rows that are too long for a slab. Each key becomes a row of its own, with only its two neighbours.
Array between_neighbours(const Array& at, const Array& above, const Array& places, const Array& values,
                         ops::Beyond beyond) {
  const Array low =
      apply(Function::maximum, {apply(Function::minimum, {above, places.extent(-1) - 1}) - 1, 0});
  const auto neighbours = [&](const Array& rows) {
    return stacked(*at.builder, {picked_from_rows(rows, low), picked_from_rows(rows, low + 1)}, -1);
  };
  return dropped(interpolation_call(expanded(at, -1), expanded(above - low, -1), neighbours(places),
                                    neighbours(values), beyond),
                 -1);
}

}  // namespace

Array searched(const Array& sorted, const Array& keys, bool is_right) {
  Builder& builder = *sorted.builder;
  Type type = promoted(sorted.type, keys.type);
  if (type.is_complex) throw InputError("a search takes no complex numbers");
  if (!type.is_floating() && type != dtype::uint64) type = dtype::int64;
  if (sorted.size() == 0 || keys.size() == 0) return builder.constant(keys.shape(), dtype::int64, {});
  const Index step = std::min(sorted.size() * type.bytes() / builder.room + 1, sorted.size());
  const Array plain = search_call(converted(sorted, type), converted(keys, type), is_right);
  if (sorted.rank() > 1 || step == 1 || (is_at_hand(sorted) && step <= 3)) return plain;
  return builder.in_place_of(
      plain, searched_in_two_steps(converted(sorted, type), converted(keys, type), is_right, step));
}

Array interpolated(const Array& x, const Array& places, const Array& values, ops::Beyond beyond) {
  if (x.rank() == 0) return dropped(interpolated(expanded(x, 0), places, values, beyond), -1);
  Builder& builder = *x.builder;
  const Index length = places.extent(-1);
  const Array xp = converted(places, dtype::float64).in_units("");
  const Array fp =
      converted(values, casts_safely(values.type, dtype::float32) ? dtype::float32 : dtype::float64)
          .in_units("");
  const Shape rows = common_rows(x, xp);
  Array at = with_rows(converted(x, dtype::float64).in_units(""), rows);
  std::ignore = common_rows(at, fp);
  if (length > 1) {
    // NumPy doesn't look whether the places rise, and gives numbers without a meaning. Here they give NaN.
    const int axis = xp.rank() - 1;
    const Array falls =
        apply(Function::less, {sliced(xp, axis, {1, length - 1}), sliced(xp, axis, {0, length - 1})});
    at = where(reduced(ops::Reduction::max, falls, {{axis}, axis > 0}), std::nan(""), at);
  }
  const Array above = searched(xp.rank() == 1 ? xp : with_rows(xp, rows), at, true);
  const Array plain = interpolation_call(at, above, xp, fp, beyond);
  if (2 * length * Index{sizeof(double)} <= builder.room || plain.size() == 0) return plain;
  return builder.in_place_of(plain, between_neighbours(at, above, xp, fp, beyond));
}

}  // namespace crunch::language
