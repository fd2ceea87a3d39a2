#include "engine/language/neighbourhoods.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "engine/language/array_manipulation.hpp"
#include "engine/language/asking.hpp"
#include "engine/language/elementwise.hpp"
#include "engine/ops/signals/neighbourhood.hpp"

namespace crunch::language {
namespace {

/// A longer mean is quick only by way of partial sums, which need double.
constexpr Index longest_plain_mean = 96;

/// Returns false if `object` holds anything but numbers.
bool gather_numbers(const Object& object, KnownArray& known) {
  if (object.is_number()) {
    known.values.push_back(object.number.value);
    known.is_complex |= object.number.sort == Number::Sort::complex;
    return true;
  }
  return object.sort == Object::Sort::tuple &&
         std::ranges::all_of(object.items, [&](const Object& item) { return gather_numbers(item, known); });
}

/// An axis that wraps is needed whole. A long one gets its other end attached instead, and can then be cut.
Array neighbourhood_call(const Array& x, const Shape& outputs, NeighbourhoodOptions options, bool watches) {
  constexpr Index most_whole = 1 << 16;
  Builder& builder = *x.builder;
  const Shape window = options.window();
  Array extended = x;
  Index whole_elements =
      element_count({x.shape().begin() + first_channel_axis(x.shape(), outputs, options), x.shape().end()});
  for (int axis = x.rank() - 1; axis >= 0; --axis) {
    const Index extent = x.extent(axis);
    if (options.edges[axis] != Edge::wrap || window[axis] == 1) continue;
    if (whole_elements * extent <= most_whole || window[axis] > extent) {
      whole_elements *= extent;
      continue;
    }
    const Index before = std::exchange(options.before[axis], 0);
    options.edges[axis] = Edge::constant;
    extended = concatenated(builder,
                            {sliced(extended, axis, {extent - before, before}), extended,
                             sliced(extended, axis, {0, window[axis] - 1 - before})},
                            axis);
  }
  const Array result =
      builder.call("neighbourhood",
                   ops::make_neighbourhood(builder.value_of(extended), outputs, options,
                                           watches ? std::optional(builder.line) : std::nullopt),
                   {extended})[0];
  return extended.shape() == x.shape() ? result : builder.with_axes(result, builder.axes_of(x));
}

/// As C converts: towards zero, and negative numbers wrap.
Array stored_as(const Array& values, Type type) {
  if (type.is_floating() || !values.type.is_floating() || (type.bytes() >= 4 && type != dtype::uint32))
    return converted(values, type);
  return converted(converted(converted(values, dtype::int64), type.is_boolean() ? dtype::uint8 : type), type);
}

/// What the kernel's type makes of `cval`.
double fill_in(Type type, const NeighbourhoodOptions& options) {
  if (type.is_floating()) return type.is_double ? options.fill : static_cast<float>(options.fill);
  const auto least = static_cast<double>(least_of(type));
  // The greatest integers of 64 bits are no doubles.
  const double greatest = std::floor(std::nextafter(static_cast<double>(greatest_of(type) + 1), 0));
  const double fill = std::trunc(options.fill);
  if (fill >= least && fill <= greatest) return fill;
  if (options.statistic == Statistic::maximum && fill < least) return least;
  if (options.statistic == Statistic::minimum && fill > greatest && type.bytes() < 8) return greatest;
  throw InputError(fmt::format("cval={} is no {}", options.fill, numpy_name(type)));
}

bool has_constant_edge(const NeighbourhoodOptions& options) {
  for (Index axis = 0; axis < std::ssize(options.edges); ++axis) {
    if (options.edges[axis] == Edge::constant && options.filters(axis)) return true;
  }
  return false;
}

/// Whether these are averages of narrow integers. Single precision then holds every element and result, and
/// no result is out of range.
bool averages_counts(Type from, Type to, const NeighbourhoodOptions& options) {
  const auto is_average = [&](const Footprint& footprint) {
    const std::vector<double>& weights = footprint.weights;
    if (options.statistic == Statistic::mean) return element_count(footprint.shape) <= longest_plain_mean;
    return std::ranges::min(weights) >= 0 && std::accumulate(weights.begin(), weights.end(), 0.0) < 1 + 1e-9;
  };
  const bool holds_fill = !has_constant_edge(options) || options.fill == 0;
  return options.is_sum() && from == to && to.is_integer() && to.bytes() <= 2 && holds_fill &&
         std::ranges::all_of(options.footprints, is_average);
}

Type kernel_type(Type from, Type to, const NeighbourhoodOptions& options) {
  if (!options.is_sum()) return from.bytes() < 4 ? dtype::int32 : from;
  if (averages_counts(from, to, options)) return dtype::float32;
  const bool is_long =
      options.statistic == Statistic::mean && element_count(options.footprints[0].shape) > longest_plain_mean;
  const bool holds_fill = !has_constant_edge(options) || std::isnan(options.fill) ||
                          static_cast<float>(options.fill) == options.fill;
  return to == dtype::float32 && casts_safely(from, to) && holds_fill && !is_long ? to : dtype::float64;
}

/// The one axis that a step runs along, or -1.
Index line_axis(const FilterStep& step) {
  const Shape& shape = step.footprint.shape;
  const auto found = std::ranges::find(shape, element_count(shape));
  return found == shape.end() || *found == 1 ? -1 : found - shape.begin();
}

/// The options of the steps [first, end) as one call.
NeighbourhoodOptions joined_steps(const Filtering& filtering, Index first, Index end) {
  const FilterStep& step = filtering.steps[first];
  NeighbourhoodOptions options{filtering.statistic, {step.footprint},  step.before,
                               step.edges,          filtering.fill.re, filtering.rank};
  for (Index i = first + 1; i < end; ++i) {
    const FilterStep& next = filtering.steps[i];
    options.footprints.push_back(next.footprint);
    options.before[line_axis(next)] = next.before[line_axis(next)];
    options.edges[line_axis(next)] = next.edges[line_axis(next)];
  }
  return options;
}

/// Whether the step `first` and the next run along the rows and the columns of a picture, and are short. One
/// kernel then takes both.
bool joins_next(const Array& x, const Filtering& filtering, Index first) {
  constexpr Index longest = 33;
  constexpr Index most_channels = 4;
  if (first + 2 > std::ssize(filtering.steps)) return false;
  const Index a = line_axis(filtering.steps[first]);
  const Index b = line_axis(filtering.steps[first + 1]);
  if (std::min(a, b) < 0 || std::abs(a - b) != 1 || dense_strides(x.shape())[std::max(a, b)] > most_channels)
    return false;
  const NeighbourhoodOptions both = joined_steps(filtering, first, first + 2);
  if (std::ranges::max(both.window()) > longest) return false;
  if (!both.is_sum()) return x.type == filtering.type;
  // The first step would filter what lies beyond a constant edge of the second.
  const auto is_finite = [](double weight) { return std::isfinite(weight); };
  const bool keeps_fill = both.edges[b] != Edge::constant ||
                          (both.fill == 0 && std::ranges::all_of(both.footprints[0].weights, is_finite));
  return keeps_fill && (kernel_type(x.type, filtering.type, both) == filtering.type ||
                        averages_counts(x.type, filtering.type, both));
}

Array real_filtered(Array x, const Filtering& filtering) {
  for (Index first = 0, end = 0; first < std::ssize(filtering.steps); first = end) {
    end = first + (joins_next(x, filtering, first) ? 2 : 1);
    NeighbourhoodOptions options = joined_steps(filtering, first, end);
    const Type type = kernel_type(x.type, filtering.type, options);
    options.truncates = averages_counts(x.type, filtering.type, options);
    options.fill = has_constant_edge(options) ? fill_in(options.is_sum() ? type : x.type, options) : 0;
    const bool watches =
        x.builder->spreads_nan_as_scipy && options.statistic == Statistic::mean && x.type.is_floating();
    x = neighbourhood_call(converted(x, type), filtering.outputs.value_or(x.shape()), options, watches);
    x = options.truncates ? converted(x, filtering.type) : stored_as(x, filtering.type);
  }
  return stored_as(x, filtering.type);
}

/// From real filters of the parts. Only a single step may have complex weights.
Array complex_filtered(const Array& x, const Filtering& filtering) {
  const bool has_imaginary = !filtering.steps.empty() && !filtering.steps[0].imaginary.empty();
  const auto part = [&](Function of_x, bool of_imaginary) {
    Filtering real = filtering;
    real.type = filtering.type.real();
    real.fill = {of_x == Function::real ? filtering.fill.re : filtering.fill.im, 0};
    if (of_imaginary) real.steps[0].footprint.weights = real.steps[0].imaginary;
    return real_filtered(apply(of_x, {x}), real);
  };
  const Array re = part(Function::real, false);
  if (!has_imaginary)
    return x.is_complex() ? apply(Function::make_complex, {re, part(Function::imag, false)})
                          : converted(re, filtering.type);
  const Array im = part(Function::real, true);
  if (!x.is_complex()) return apply(Function::make_complex, {re, im});
  return apply(Function::make_complex, {re - part(Function::imag, true), im + part(Function::imag, false)});
}

}  // namespace

KnownArray KnownArray::of(Builder& builder, const Object& object) {
  const Array array = builder.array_of(object);
  KnownArray known{require_footprint(array.shape()), {}};
  if (gather_numbers(object, known)) return known;
  known = {array.shape(), asked_values(array), array.is_complex()};
  for (c128& value : known.values) value.im = known.is_complex ? value.im : 0;
  return known;
}

const Shape& require_footprint(const Shape& shape) {
  if (std::ranges::any_of(shape, [](Index extent) { return extent < 1; }) ||
      saturated_product(shape) > 1 << 22)
    throw InputError(
        fmt::format("a filter has from 1 to 2^22 elements, but this has the shape {}", to_string(shape)));
  return shape;
}

Array filtered_by(const Array& x, const Filtering& filtering) {
  if (x.is_complex() && filtering.statistic >= Statistic::minimum)
    throw InputError("complex numbers have no order");
  const bool has_imaginary = !filtering.steps.empty() && !filtering.steps[0].imaginary.empty();
  if ((x.is_complex() || has_imaginary) && !filtering.type.is_complex)
    throw InputError("output must be a complex type");
  if (!x.is_complex() && filtering.fill.im != 0) throw InputError("cval must be real, as the input is");
  if (x.size() == 0) return converted(x, filtering.type);
  return filtering.type.is_complex ? complex_filtered(x, filtering) : real_filtered(x, filtering);
}

}  // namespace crunch::language
