#include "engine/language/table/signals.hpp"

#include <fmt/core.h>

#include <bit>

#include "engine/language/alignment.hpp"
#include "engine/language/array_manipulation.hpp"
#include "engine/language/elementwise.hpp"
#include "engine/language/reductions.hpp"
#include "engine/language/table/windows.hpp"
#include "engine/ops/signals/weights.hpp"

namespace crunch::language {

Array filtered(Array x, Array taps, Type type, const ops::FilterSettings& settings) {
  Builder& builder = *x.builder;
  x = converted(x, type);
  taps = converted(taps, Type{type.is_double, taps.is_complex()});
  return builder.call(
      "filter", ops::make_filter(builder.value_of(x), builder.value_of(taps), settings, builder.messages),
      {x, taps})[0];
}

Array row_of(const Given& given, const std::string& name) {
  const Array row = given.array(name);
  if (row.rank() > 1 || row.size() == 0)
    throw InputError(
        fmt::format("{} must be one row of values, but has the shape {}", name, to_string(row.shape())));
  return reshaped(row, {row.size()});
}

namespace {

using ops::FilterMode;

Object upfirdn(const Given& given) {
  const Array h = as_least_floating(row_of(given, "h"));
  const Array x = as_least_floating(given.array("x"));
  return filtered(x, h, promoted(x.type, h.type),
                  {given["axis"].integer(), FilterMode::full, given["up"].integer(), given["down"].integer(),
                   given.builder.spreads_nan_as_scipy});
}

Object resample_poly(const Given& given) {
  Builder& builder = given.builder;
  const Array x = as_floating(given.array("x"));
  const ops::Resampling ratio(given["up"].integer(), given["down"].integer());
  const ops::FilterSettings settings{axis_within(given["axis"].integer(), x.rank()), FilterMode::same,
                                     ratio.up, ratio.down, builder.spreads_nan_as_scipy};
  if (ratio.up == ratio.down) return x;
  if (given["window"].is_array() || given["window"].is_list) {
    const Array taps = as_floating(row_of(given, "window")) * ratio.up;
    return filtered(x, taps, promoted(x.type, taps.type), settings);
  }
  const std::vector<double> taps = ratio.taps(ops::Window(named_window(given["window"])));
  return builder.call("resample_poly",
                      ops::make_filter(builder.value_of(x), taps, settings, builder.messages), {x})[0];
}

/// The full convolution over several axes, each of which is needed whole.
Array convolved_whole(const Array& a, const Array& b, const Shape& axes) {
  Builder& builder = *a.builder;
  Shape lengths;
  // Up to 8 times a power of two, which has small factors.
  for (const Index axis : axes) {
    const Index least = a.extent(axis) + b.extent(axis) - 1;
    lengths.push_back(round_up(least, static_cast<Index>(std::bit_ceil<std::uint64_t>(ceil_div(least, 8)))));
  }
  const bool is_complex = a.is_complex() || b.is_complex();
  const auto transform = [&](const char* name, const Array& array) {
    return called(builder, name, {array, Object::of_shape(lengths), Object::of_shape(axes)}).array;
  };
  const char* const forward = is_complex ? "fftn" : "rfftn";
  Array full = transform(is_complex ? "ifftn" : "irfftn", transform(forward, a) * transform(forward, b));
  for (const Index axis : axes)
    full = sliced(full, static_cast<int>(axis), {0, a.extent(axis) + b.extent(axis) - 1});
  return full;
}

/// Along one axis. The shorter of the two is the filter.
Array convolved_along(const Array& a, const Array& b, Index axis, FilterMode mode) {
  const Type type = promoted(a.type, b.type);
  if (a.extent(axis) >= b.extent(axis)) return filtered(a, b, type, {axis, mode});
  return filtered(b, a, type, {axis, mode == FilterMode::same ? FilterMode::full : mode});
}

/// The axes along which neither operand is broadcast. Throws InputError unless the others broadcast.
Shape convolved_axes(const Array& a, const Array& b, const Object& listed) {
  if (a.rank() != b.rank()) throw InputError("in1 and in2 must have equally many axes");
  const std::vector<int> named =
      axes_within(listed.is_none() ? all_axes(a.rank()) : listed.integers(), a.rank());
  if (named.empty() && !listed.is_none()) throw InputError("axes must not be empty");
  Shape axes;
  for (int axis = 0; axis < a.rank(); ++axis) {
    if (a.extent(axis) == 1 || b.extent(axis) == 1) continue;
    if (std::ranges::count(named, axis) > 0) {
      axes.push_back(axis);
    } else if (a.extent(axis) != b.extent(axis)) {
      throw InputError(fmt::format("the shapes {} and {} don't broadcast along axis {}", to_string(a.shape()),
                                   to_string(b.shape()), axis));
    } else {
      require_aligned(a, b, {{axis, axis}});
    }
  }
  return axes;
}

Object convolve(const Given& given) {
  const Array a = as_floating(given.array("in1"));
  const Array b = as_floating(given.array("in2"));
  const auto mode = one_of<FilterMode>(
      given["mode"],
      {{"'full'", FilterMode::full}, {"'same'", FilterMode::same}, {"'valid'", FilterMode::valid}});
  if (a.size() == 0 || b.size() == 0) return given.builder.constant({0}, given.builder.made_type(), {});
  const Shape axes = convolved_axes(a, b, given["axes"]);
  const auto covers = [&](const Array& large, const Array& small) {
    return std::ranges::all_of(axes, [&](Index axis) { return large.extent(axis) >= small.extent(axis); });
  };
  if (mode == FilterMode::valid && !covers(a, b) && !covers(b, a))
    throw InputError("for mode='valid', one operand must be at least as long as the other along every axis");
  Array result = axes.empty()       ? a * b
                 : axes.size() == 1 ? convolved_along(a, b, axes[0], mode)
                                    : convolved_whole(a, b, axes);
  Shape kept = mode == FilterMode::same ? a.shape() : result.shape();
  for (const Index axis : mode == FilterMode::valid ? axes : Shape{})
    kept[axis] = std::abs(a.extent(axis) - b.extent(axis)) + 1;
  for (int axis = 0; axis < result.rank(); ++axis)
    result = sliced(result, axis, {(result.extent(axis) - kept[axis]) / 2, kept[axis]});
  return result;
}

Object firwin(const Given& given) {
  ops::FilterDesign design{.taps = given["numtaps"].integer(),
                           .sample_rate = given["fs"].is_none() ? 2 : given["fs"].real(),
                           .passes_zero = one_of<bool>(given["pass_zero"], {{"True", true},
                                                                            {"False", false},
                                                                            {"'lowpass'", true},
                                                                            {"'bandstop'", true},
                                                                            {"'highpass'", false},
                                                                            {"'bandpass'", false}}),
                           .is_scaled = given["scale"].is_true(),
                           .window = ops::Window(named_window(given["window"]))};
  const Object& cutoff = given["cutoff"];
  if (cutoff.is_array()) throw InputError("cutoff must be a number, or a list of numbers");
  for (const Object& edge : cutoff.is_number() ? std::vector{cutoff} : cutoff.sequence())
    design.cutoffs.push_back(edge.real());
  const std::string& kind = given["pass_zero"].text;
  if (!kind.empty() && kind.starts_with("band") == (design.cutoffs.size() == 1))
    throw InputError(fmt::format("pass_zero='{}' doesn't go with {} cutoffs", kind, design.cutoffs.size()));
  std::string settings = fmt::format("{} {} {} {}", design.sample_rate, design.passes_zero, design.is_scaled,
                                     design.window.name());
  for (const double edge : design.cutoffs) settings += " " + ops::exact_text(edge);
  Builder& builder = given.builder;
  return builder.call(
      "firwin", ops::make_table(lazy_window_of(ops::design_filter(design)), builder.made_type(), settings),
      {})[0];
}

Object detrend(const Given& given) {
  const Array x = as_floating(given.array("data"));
  const Over over{{axis_within(given["axis"].integer(), x.rank())}, true};
  const bool is_linear =
      one_of<bool>(given["type"], {{"'linear'", true}, {"'constant'", false}, {"'l'", true}, {"'c'", false}});
  const Array centred = x - mean(x, over);
  const auto n = static_cast<double>(over.terms(x));
  if (!is_linear || n < 2) return centred;
  // Times with no mean and a norm of 1, so that the slope is a plain sum.
  const Array times =
      (real_ramp(given.builder, over.terms(x)) - (n - 1) / 2) / std::sqrt(n * (n * n - 1) / 12);
  const Array line = along_axis(converted(times, x.type.real()), over.axes[0], x.rank());
  return (centred - sum(centred * line, over) * line).in_units(centred.units);
}

Object hilbert(const Given& given) {
  Builder& builder = given.builder;
  const Array x = as_floating(given.array("x"));
  if (x.is_complex()) throw InputError("hilbert takes a real signal");
  const int axis = axis_within(given["axis"].integer(), x.rank());
  const Index length = given["N"].integer_if_given().value_or(x.extent(axis));
  const Array bins = called(builder, "rfft", {x, length, axis}).array;
  const Array twice_bin = ramp(builder, bins.extent(axis)) * 2;
  const Array has_mirror = apply(Function::less, {0, twice_bin * (length - twice_bin)});
  const Array gain = converted(where(has_mirror, 2, 1), x.type);
  // Padding puts zeros at the negative frequencies.
  return called(builder, "ifft", {bins * along_axis(gain, axis, x.rank()), length, axis});
}

}  // namespace

Chapter signals_chapter() {
  return {"Signals",
          {{"firwin(numtaps, cutoff, !width=None, window='hamming', pass_zero=True, scale=True, fs=None)",
            "The taps of a filter, by the window method", firwin},
           {"fftconvolve(in1, in2, mode='full', axes=None)", "The convolution", convolve},
           {"oaconvolve(in1, in2, mode='full', axes=None)", "The same", convolve},
           {"upfirdn(h, x, up=1, down=1, axis=-1, !mode='constant', !cval=0)",
            "Zeros between the samples, a filter, and then every down-th output", upfirdn},
           {"resample_poly(x, up, down, axis=0, window=('kaiser',5.0), !padtype='constant', !cval=None)",
            "At up / down times the sample rate", resample_poly},
           {"detrend(data, axis=-1, type='linear', !bp=0, !overwrite_data=False)",
            "Without its best line, or its mean", detrend},
           {"hilbert(x, N=None, axis=-1)", "The analytic signal", hilbert}}};
}

}  // namespace crunch::language
