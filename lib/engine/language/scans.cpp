#include "engine/language/scans.hpp"

#include <fmt/core.h>

#include "engine/language/array_manipulation.hpp"
#include "engine/language/elementwise.hpp"
#include "engine/language/reductions.hpp"
#include "engine/ops/scans/scans.hpp"

namespace crunch::language {
namespace {

Scanned scanned_in_order(const Array& x, int axis, const Recurrence& recurrence, const Array& initial) {
  Builder& builder = *x.builder;
  const graph::Value value = builder.value_of(x);
  const Array ends =
      builder.call("end_states", ops::make_end_states(value, axis, recurrence), {x, initial})[0];
  const Index last = ends.extent(axis) - recurrence.width();
  const Array starts = concatenated(builder, {initial, sliced(ends, axis, {0, last})}, axis);
  return {builder.call("in_order", ops::make_outputs_in_order(value, axis, recurrence), {x, starts})[0],
          sliced(ends, axis, {last, recurrence.width()})};
}

Array reversed_in_time(const Array& x, int axis) {
  return sliced(x, axis, {x.extent(axis) - 1, x.extent(axis), -1});
}

Array in_order_from_steady(const Array& x, int axis, const Recurrence& filter) {
  Builder& builder = *x.builder;
  const Array steady = builder.constant({filter.width()}, x.type, steady_state(filter));
  const Array first = sliced(x, axis, {0, 1}).arranged_as(Arrangement::bare);
  return scanned_in_order(x, axis, filter, along_axis(steady, axis, x.rank()) * first).outputs;
}

/// `settings`, with this `reach` of a NaN where the builder wants SciPy's.
ops::RecursiveSettings reaching(const Builder& builder, ops::NanReach reach,
                                ops::RecursiveSettings settings) {
  if (builder.spreads_nan_as_scipy) settings.nan_reach = reach;
  settings.line = builder.line;
  return settings;
}

Array final_state(const Array& x, const Array& initial, const ops::RecursiveSettings& settings) {
  Builder& builder = *x.builder;
  const Array state =
      builder.call("final_state", ops::make_final_state(builder.value_of(x), settings), {x, initial})[0];
  if (!builder.spreads_nan_as_scipy) return state;
  const auto all_finite = [&](const Array& array) {
    return reduced(ops::Reduction::min, apply(Function::isfinite, {array}), {{settings.axis}, true})
        .arranged_as(Arrangement::bare);
  };
  Array spread =
      where(apply(Function::bitwise_and, {all_finite(x), all_finite(initial)}), state, std::nan(""));
  spread.arrangement = state.arrangement;
  return spread;
}

}  // namespace

Shape shape_with(const Array& array, int axis, Index length) {
  Shape shape = array.shape();
  shape[axis] = length;
  return shape;
}

Array running_sums(const Array& x, int axis) {
  if (x.size() == 0) return x;
  Builder& builder = *x.builder;
  return builder.call("cumsum", ops::make_cumsum(builder.value_of(x), axis), {x})[0];
}

Array running_products(const Array& x, int axis) {
  if (x.size() == 0) return x;
  return scanned_in_order(x, axis, {},
                          x.builder->filled(shape_with(x, axis, 1), x.type, Number::of_integer(1)))
      .outputs;
}

Scanned filtered_recursively(const Array& x, int axis, const Recurrence& filter,
                             const std::optional<Array>& initial) {
  Builder& builder = *x.builder;
  const Array state = initial ? *initial : builder.filled(shape_with(x, axis, filter.width()), x.type, {});
  if (x.size() == 0) return {x, state};
  const ops::RecursiveSettings settings{axis, {filter, x.type, x.extent(axis)}, initial.has_value()};
  ops::NodePointer outputs = ops::make_recursive_filter(
      builder.value_of(x), reaching(builder, ops::NanReach::later_outputs, settings));
  if (!outputs) return scanned_in_order(x, axis, filter, state);
  if (!initial) return {builder.call("recursive_filter", std::move(outputs), {x})[0], state};
  return {builder.call("recursive_filter", std::move(outputs), {x, state})[0],
          final_state(x, state, settings)};
}

void Padding::require_room(const Array& x, int axis) const {
  if (edge < 0) throw InputError("padlen must not be negative");
  if (x.extent(axis) > edge) return;
  throw InputError(
      fmt::format("a zero-phase filter needs more samples than the {} that it adds at each end, but has {}",
                  edge, x.extent(axis)));
}

Array Padding::around(const Array& x, int axis) const {
  const Index last = x.extent(axis) - 1;
  const auto beyond = [&](Index end, Index first_mirrored) {
    const Array at_end = sliced(x, axis, {end, 1}).arranged_as(Arrangement::bare);
    if (extension == Extension::constant) return broadcast_to(at_end, shape_with(x, axis, edge));
    const Array mirrored = sliced(x, axis, {first_mirrored, edge, -1}).arranged_as(Arrangement::bare);
    return extension == Extension::even ? mirrored : at_end * 2 - mirrored;
  };
  if (edge == 0) return x;
  return concatenated(*x.builder, {beyond(0, edge), x.arranged_as(Arrangement::bare), beyond(last, last - 1)},
                      axis);
}

Recurrence sections_from(graph::Values rows) {
  for (std::size_t lead = 3; lead < rows.size(); lead += 6) {
    if (rows[lead] != c128{1, 0}) throw InputError("the fourth coefficient of each section must be 1");
  }
  return {Recurrence::Rule::sections, std::move(rows)};
}

Index usual_edge(const Recurrence& filter) {
  // A section of order 1 has zeros as its b2 and its a2.
  const auto zeros_at = [&](std::size_t place) {
    Index zeros = 0;
    for (; place < filter.coefficients.size(); place += 6)
      zeros += filter.coefficients[place] == c128{} ? 1 : 0;
    return zeros;
  };
  return 3 * (filter.width() + 1 - std::min(zeros_at(2), zeros_at(5)));
}

Array filtered_both_ways(const Array& x, int axis, const Recurrence& filter, const Padding& padding) {
  padding.require_room(x, axis);
  if (x.size() == 0) return x;
  Builder& builder = *x.builder;
  const Index samples = x.extent(axis);
  const RecursiveOptions there{filter, x.type, samples, padding.edge, padding.extension, false, true};
  const RecursiveOptions back{
      .filter = filter, .type = x.type, .samples = there.times(), .is_backward = true, .starts_steady = true};
  Array y;
  if (ops::NodePointer forward = ops::make_recursive_filter(
          builder.value_of(x), reaching(builder, ops::NanReach::line, {axis, there}))) {
    y = builder.call("recursive_filter", std::move(forward), {x})[0];
    y = builder.call("recursive_filter",
                     ops::make_recursive_filter(builder.value_of(y), {axis, back, false, padding.edge}),
                     {y})[0];
  } else {
    y = reversed_in_time(in_order_from_steady(padding.around(x, axis), axis, filter), axis);
    y = sliced(reversed_in_time(in_order_from_steady(y, axis, filter), axis), axis, {padding.edge, samples});
  }
  y = builder.with_axes(y, builder.axes_of(x));
  y.arrangement = x.arrangement;
  return y;
}

}  // namespace crunch::language
