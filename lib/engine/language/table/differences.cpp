// Derivatives and integrals of samples.

#include <fmt/core.h>

#include "engine/language/alignment.hpp"
#include "engine/language/array_manipulation.hpp"
#include "engine/language/elementwise.hpp"
#include "engine/language/function_table.hpp"
#include "engine/language/matrix_product.hpp"
#include "engine/language/reductions.hpp"

namespace crunch::language {
namespace {

/// Along `axis`, without so many elements at its start and at its end.
Array trimmed(const Array& array, int axis, Index at_start, Index at_end) {
  return sliced(array, axis, {at_start, std::max<Index>(array.extent(axis) - at_start - at_end, 0)});
}

Array neighbours_differences(const Array& a, int axis) {
  return apply(a.type.is_boolean() ? Function::not_equal : Function::subtract,
               {trimmed(a, axis, 1, 0), trimmed(a, axis, 0, 1)});
}

Object diff(const Given& given) {
  Array a = given.array("a");
  const Index order = given["n"].integer();
  if (order == 0) return a;
  if (order < 0) throw InputError("n must not be negative");
  const int axis = axis_within(given["axis"].integer(), a.rank());
  Shape border = a.shape();
  border[axis] = 1;
  std::vector<Object> parts{a};
  for (const std::string side : {"prepend", "append"}) {
    if (given[side].is_none()) continue;
    Array more = given.array(side);
    if (given[side].is_number()) more.units = a.units;
    parts.emplace(side == "prepend" ? parts.begin() : parts.end(),
                  more.rank() == 0 ? broadcast_to(more, border) : more);
  }
  a = concatenated(given.builder, parts, axis);
  for (Index round = 0; round < order && (round == 0 || a.extent(axis) > 0); ++round)
    a = neighbours_differences(a, axis);
  return a;
}

Object ediff1d(const Given& given) {
  const Array a = reshaped(given.array("ary"), {-1});
  if (a.type.is_boolean()) throw InputError("booleans can't be subtracted");
  std::vector<Object> parts{converted(neighbours_differences(a, 0), a.type)};
  for (const std::string side : {"to_begin", "to_end"}) {
    if (given[side].is_none()) continue;
    const Array more = reshaped(given.array(side), {-1});
    if (a.type.is_floating() ? more.is_complex() && !a.is_complex()
                             : !casts_safely(more.type, dtype::int64) || a.type.is_unsigned())
      throw InputError(side + " doesn't go into the array's type");
    parts.emplace(side == "to_begin" ? parts.begin() : parts.end(),
                  converted(more, a.type).in_units(parts[0].array.units));
  }
  return concatenated(given.builder, parts, 0);
}

/// The distances between the `coordinates` of an axis of `samples`, placed to broadcast against those.
Array steps_along(const Array& samples, int axis, const Array& coordinates) {
  if (coordinates.shape() != Shape{samples.extent(axis)}) {
    throw InputError(fmt::format("an axis of length {} can't have coordinates of the shape {}",
                                 samples.extent(axis), to_string(coordinates.shape())));
  }
  require_aligned(samples, coordinates, {{axis, 0}});
  const Array steps = neighbours_differences(coordinates.arranged_as(Arrangement::bare), 0);
  return along_axis(steps, axis, samples.rank());
}

/// The derivative along one axis, in its three parts. A formula for an end serves both: at the far one it
/// takes the samples backwards, and so the distances are negative.
class Derivative {
 public:
  Derivative(Array samples, int axis, bool has_second_order_ends)
      : f_(std::move(samples)), axis_(axis), has_second_order_ends_(has_second_order_ends) {
    if (f_.extent(axis) < (has_second_order_ends ? 3 : 2))
      throw InputError("gradient needs at least edge_order + 1 elements along each of its axes");
  }

  /// `spacing` is a number, or an array without axes.
  [[nodiscard]] Array with_spacing(const Object& spacing) const {
    const auto times = [&](double factor) { return operate(*f_.builder, "*", factor, spacing); };
    const auto end = [&](Index direction) {
      const auto f = [&](Index k) { return from_end(f_, direction, k); };
      const Array rise = has_second_order_ends_ ? 2 * (f(1) - f(0)) - 0.5 * (f(2) - f(0)) : f(1) - f(0);
      return rise / times(static_cast<double>(direction));
    };
    return joined(end(1), central_rise() / times(2), end(-1));
  }

  [[nodiscard]] Array with_coordinates(const Array& coordinates) const {
    const Array steps = steps_along(f_, axis_, as_floating(coordinates));
    const int along = steps.rank() - (f_.rank() - axis_);
    const Array before = trimmed(steps, along, 0, 1);
    const Array after = trimmed(steps, along, 1, 0);
    const Array both = before + after;
    const Array weighted = before / (after * both) * trimmed(f_, axis_, 2, 0) +
                           (after - before) / (before * after) * trimmed(f_, axis_, 1, 1) -
                           after / (before * both) * trimmed(f_, axis_, 0, 2);
    // NumPy takes coordinates that are evenly spaced for a spacing. A NaN then spares its own place.
    const Array is_even = called(*f_.builder, "all", {apply(Function::equal, {before, after})}).array;
    const auto end = [&](Index direction) {
      const auto f = [&](Index k) { return from_end(f_, direction, k); };
      const Array near = from_end(steps, direction, 0) * direction;
      if (!has_second_order_ends_) return (f(1) - f(0)) / near;
      const Array far = from_end(steps, direction, 1) * direction;
      return (near + far) / (near * far) * (f(1) - f(0)) - near / (far * (near + far)) * (f(2) - f(0));
    };
    return joined(end(1), where(is_even, central_rise() / both, weighted), end(-1));
  }

 private:
  [[nodiscard]] Array central_rise() const { return trimmed(f_, axis_, 2, 0) - trimmed(f_, axis_, 0, 2); }

  /// Layer `k` from the start for the direction 1, and from the end for -1.
  [[nodiscard]] Array from_end(const Array& array, Index direction, Index k) const {
    const int axis = array.rank() - (f_.rank() - axis_);
    return sliced(array, axis, {direction > 0 ? k : array.extent(axis) - 1 - k, 1});
  }

  [[nodiscard]] Array joined(const Array& first, const Array& inner, const Array& last) const {
    Builder& builder = *f_.builder;
    const Array all = concatenated(
        builder, {converted(first, f_.type), converted(inner, f_.type), converted(last, f_.type)}, axis_);
    return builder.with_axes_of(all, f_).in_units("");
  }

  Array f_;
  int axis_;
  bool has_second_order_ends_;
};

Object gradient(const Given& given) {
  if (given.array("f").type.is_boolean())
    throw InputError("booleans have no gradient; convert them with astype");
  const Array f = as_floating(given.array("f"));
  const std::vector<int> axes = over_given(f, given["axis"], Object::truth(false)).axes;
  const bool is_second_order = one_of<bool>(given["edge_order"], {{"1", false}, {"2", true}});
  std::vector<Object> spacings = given["varargs"].items;
  const auto is_single = [&](const Object& one) {
    return one.is_number() || given.builder.array_of(one).rank() == 0;
  };
  if (spacings.empty()) spacings = {1.0};
  if (spacings.size() == 1 && is_single(spacings[0])) spacings.resize(axes.size(), Object(spacings[0]));
  if (spacings.size() != axes.size())
    throw InputError("gradient takes one spacing for all axes, or a spacing or coordinates for each");
  Object all = Object::tuple({});
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const Derivative derivative(f, axes[i], is_second_order);
    all.items.emplace_back(is_single(spacings[i])
                               ? derivative.with_spacing(spacings[i])
                               : derivative.with_coordinates(given.builder.array_of(spacings[i])));
  }
  return axes.size() == 1 ? all.items[0] : all;
}

/// The area of each trapezoid along the axis.
Array trapezoids(const Given& given) {
  const Array y = given.array("y");
  const int axis = axis_within(given["axis"].integer(), y.rank());
  Object widths = given["dx"];
  if (!given["x"].is_none()) {
    const Array x = given.array("x");
    if (x.rank() != 1) require_aligned({y, x});
    widths = x.rank() == 1 ? steps_along(y, axis, x)
                           : neighbours_differences(x, axis_within(given["axis"].integer(), x.rank()));
  }
  return widths * (trimmed(y, axis, 1, 0) + trimmed(y, axis, 0, 1)) / 2.0;
}

Object trapezoid(const Given& given) {
  const Array areas = trapezoids(given);
  return sum(areas, {{axis_within(given["axis"].integer(), areas.rank())}});
}

Object cumulative_trapezoid(const Given& given) {
  const Array sums = called(given.builder, "cumsum", {trapezoids(given), given["axis"]}).array;
  if (given["initial"].is_none()) return sums;
  if (given["initial"].real() != 0) throw InputError("initial must be None or 0");
  return padded(sums, axis_within(given["axis"].integer(), sums.rank()), 1, 0);
}

/// Parabolas through three samples each. With an even count, the last step has that of the last three.
Object simpson(const Given& given) {
  const Array y = as_floating(given.array("y")).in_units("");
  const int axis = axis_within(given["axis"].integer(), y.rank());
  const Index count = y.extent(axis);
  if (count < 3) throw InputError("simpson takes at least three samples");
  const Array steps =
      given["x"].is_none()
          ? along_axis(broadcast_to(given.builder.array_of(given["dx"], y.type.real()), {count - 1}), axis,
                       y.rank())
          : converted(steps_along(y, axis, given.array("x")), dtype::float64).in_units("");
  const auto f = [&](Picked picked) { return sliced(y, axis, picked).arranged_as(Arrangement::bare); };
  const auto h = [&](Picked picked) { return sliced(steps, 0, picked); };
  // As in SciPy, a step of zero gives no weight.
  const auto over = [](const Array& a, const Array& b) {
    return where(apply(Function::equal, {b, 0}), 0, a / b);
  };
  const Index pairs = (count - 1) / 2;
  const Array h0 = h({0, pairs, 2});
  const Array h1 = h({1, pairs, 2});
  const Array both = h0 + h1;
  const Array areas =
      both / 6 *
      (f({0, pairs, 2}) * (2 - over(h1, h0)) + f({1, pairs, 2}) * (both * over(both, h0 * h1)) +
       f({2, pairs, 2}) * (2 - over(h0, h1)));
  Array total = sum(areas, {{axis}, true});
  if (count % 2 == 0) {
    const Array a = converted(h({count - 3, 1}), dtype::float64);
    const Array b = converted(h({count - 2, 1}), dtype::float64);
    total = total + over(2 * b * b + 3 * a * b, 6 * (a + b)) * f({count - 1, 1}) +
            over(b * b + 3 * a * b, 6 * a) * f({count - 2, 1}) -
            over(b * b * b, 6 * a * (a + b)) * f({count - 3, 1});
  }
  const bool is_double =
      y.type.is_double || (!given["x"].is_none() && as_floating(given.array("x")).type.is_double);
  return converted(dropped(total, axis), Type{is_double, y.is_complex()});
}

/// Row i of this matrix takes a window of samples to a derivative of their best polynomial, at sample i.
Array fitting_matrix(Builder& builder, Index width, Index degree, Index derivative, double spacing) {
  // Places from -1 to 1 keep the fit well conditioned.
  const double half = std::max(static_cast<double>(width - 1) / 2, 1.0);
  const Array places = expanded((real_ramp(builder, width) - static_cast<double>(width - 1) / 2) / half, 1);
  const Array powers = real_ramp(builder, degree + 1);
  Array terms = apply(Function::power, {places, apply(Function::maximum, {powers - derivative, 0})});
  for (Index i = 0; i < std::min(derivative, degree + 1); ++i)
    terms = terms * (powers - i) / (half * spacing);
  return product(terms, called(builder, "pinv", {apply(Function::power, {places, powers})}).array);
}

Object savgol_filter(const Given& given) {
  Builder& builder = given.builder;
  const Array x = as_floating(given.array("x"));
  const int axis = axis_within(given["axis"].integer(), x.rank());
  const Index width = given["window_length"].integer();
  const Index degree = given["polyorder"].integer();
  if (x.is_complex() || width % 2 == 0 || width > x.extent(axis) || degree < 0 || degree >= width ||
      given["deriv"].integer() < 0) {
    throw InputError(
        "savgol_filter needs real samples, an odd window_length within their axis, 0 <= polyorder < "
        "window_length, and deriv >= 0");
  }
  const Array fit = converted(
      fitting_matrix(builder, width, degree, given["deriv"].integer(), given["delta"].real()), x.type);
  const Index half = width / 2;
  const std::string units = given["deriv"].integer() == 0 ? x.units : "";
  const auto end = [&](Index first_sample, Index first_row) {
    const Array window = moved_axes(sliced(x, axis, {first_sample, width}), {axis}, {-1});
    return moved_axes(product(window, swapped_axes(sliced(fit, 0, {first_row, half}), 0, 1)), {-1}, {axis});
  };
  Shape of_taps(x.rank(), 1);
  of_taps[axis] = width;
  const Array taps = reshaped(sliced(sliced(fit, 0, {half, 1}), 1, {width - 1, width, -1}), of_taps);
  const auto border = one_of<std::string>(given["mode"], {{"'interp'", ""},
                                                          {"'mirror'", "reflect"},
                                                          {"'nearest'", "edge"},
                                                          {"'wrap'", "wrap"},
                                                          {"'constant'", "constant"}});
  if (!border.empty()) {
    Object widths = Object::tuple(std::vector(x.rank(), Object::of_shape({0, 0})));
    widths.items[axis] = Object::of_shape({half, half});
    const Object longer = called(builder, "pad", {x, widths, Object::of_text(border)});
    const Array all = called(builder, "fftconvolve", {longer, taps, Object::of_text("valid"), axis}).array;
    return builder.with_axes_of(all, x).in_units(units);
  }
  const Object inner = called(builder, "fftconvolve", {x, taps, Object::of_text("valid"), axis});
  const Array all = concatenated(builder, {end(0, 0), inner, end(x.extent(axis) - width, half + 1)}, axis);
  return builder.with_axes_of(all, x).in_units(units);
}

}  // namespace

Chapter differences_chapter() {
  return {
      "Differences and integrals",
      {{"diff(a, n=1, axis=-1, prepend=None, append=None)", "The differences of neighbours, n times over",
        diff},
       {"ediff1d(ary, to_end=None, to_begin=None)", "The same once, of all elements in a row", ediff1d},
       {"gradient(f, *varargs, axis=None, edge_order=1)",
        "Central differences along each axis, for a spacing or for coordinates", gradient},
       {"trapezoid(y, x=None, dx=1.0, axis=-1)", "The integral, by the trapezoidal rule", trapezoid},
       {"scipy.integrate.trapezoid(y, x=None, dx=1.0, axis=-1)", "The same", trapezoid},
       {"scipy.integrate.cumulative_trapezoid(y, x=None, dx=1.0, axis=-1, initial=None)",
        "That integral up to each sample", cumulative_trapezoid},
       {"scipy.integrate.simpson(y, x=None, dx=1.0, axis=-1)", "The integral, by Simpson's rule", simpson},
       {"savgol_filter(x, window_length, polyorder, deriv=0, delta=1.0, axis=-1, mode='interp', !cval=0.0)",
        "The values or a derivative of the best polynomial around each sample", savgol_filter}}};
}

}  // namespace crunch::language
