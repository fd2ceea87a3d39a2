#include <fmt/core.h>

#include <complex>

#include "engine/language/array_manipulation.hpp"
#include "engine/language/asking.hpp"
#include "engine/language/axis_arguments.hpp"
#include "engine/language/elementwise.hpp"
#include "engine/language/scans.hpp"
#include "engine/language/table/signals.hpp"
#include "engine/ops/signals/recursive_design.hpp"

namespace crunch::language {
namespace {

/// Appends the numbers of nested lists. Returns false if they hold anything else.
bool add_listed(const Object& object, graph::Values& values) {
  if (object.is_number()) values.push_back(object.number.value);
  if (object.sort != Object::Sort::tuple) return object.is_number();
  return std::ranges::all_of(object.items, [&](const Object& item) { return add_listed(item, values); });
}

/// A filter's plan follows from its coefficients, so they must be known before it runs. Those that a program
/// lists or designs keep all their digits, even where it makes arrays in single precision.
graph::Values coefficients_given(const Given& given, const std::string& name) {
  constexpr Index most_coefficients = 1 << 16;
  const Array array = given.array(name);
  if (array.size() > most_coefficients)
    throw InputError(fmt::format("{} has more than {} coefficients", name, most_coefficients));
  if (graph::Values listed; add_listed(given[name], listed)) return listed;
  const Builder& builder = given.builder;
  std::optional<LazyWindow> row;
  if (builder.is_whole(array) && !array.is_complex()) {
    if (builder.row_in_memory) row = builder.row_in_memory(array.base);
    if (builder.known_rows.contains(array.base)) row = builder.known_rows.at(array.base);
  }
  if (!row) return asked_values(converted(array, Type{true, array.is_complex()}));
  graph::Values values;
  row->for_each_piece([&](Index /*first*/, std::span<const double> piece) {
    for (const double value : piece) values.push_back({value, 0});
  });
  return values;
}

/// What SciPy computes in, with the `initial` state if that isn't None.
Type filter_type(const Given& given, std::vector<Object> arrays, const Object& initial = {}) {
  if (!initial.is_none()) arrays.emplace_back(given.builder.array_of(initial));
  const Type type = common_type(given.builder, arrays);
  return type.is_floating() ? type : given.builder.made_type();
}

/// The argument `x`, and its time axis.
std::pair<Array, int> samples_given(const Given& given) {
  const Array x = given.array("x");
  return {x, axis_within(numbered_axes(x, given["axis"]).integer(), x.rank())};
}

Recurrence sections_given(const Given& given) {
  const Shape shape = given.array("sos").shape();
  if (shape.empty() || shape.size() > 2 || shape.back() != 6 || shape[0] == 0)
    throw InputError("sos must have the shape (sections, 6), and not " + to_string(shape));
  return sections_from(coefficients_given(given, "sos"));
}

/// With `a[0]` divided out in the precision of `type`, as SciPy does it.
Recurrence direct_form_given(const Given& given, Type type) {
  graph::Values b = coefficients_given(given, "b");
  graph::Values a = coefficients_given(given, "a");
  const c128 lead = a[0];
  if (lead == c128{}) throw InputError("a[0] must not be zero");
  const std::size_t length = std::max({a.size(), b.size(), std::size_t{2}});
  a.resize(length);
  b.resize(length);
  b.insert(b.end(), a.begin(), a.end());
  for (c128& value : lead == c128{1, 0} ? std::span<c128>{} : b) {
    if (lead.im == 0 && value.im == 0) {
      value.re =
          type.is_double ? value.re / lead.re : static_cast<float>(value.re) / static_cast<float>(lead.re);
    } else {
      const auto quotient = std::complex(value.re, value.im) / std::complex(lead.re, lead.im);
      value = {quotient.real(), quotient.imag()};
    }
  }
  return {Recurrence::Rule::direct, b};
}

/// The arguments `b` and `a` of `lfilter` and `filtfilt`.
struct Fraction {
  Array b;
  Array a;
  Type type;
  /// If `a` has nothing but its first element.
  std::optional<Array> taps{};

  Fraction(const Given& given, const Object& initial) : b(row_of(given, "b")), a(row_of(given, "a")) {
    // SciPy makes an array of a, and so a plain 1 widens single precision.
    type = filter_type(given, {b, a, given.array("x")}, initial);
    graph::Values known;
    if (!add_listed(given["a"], known))
      known = a.size() > 1 ? coefficients_given(given, "a") : graph::Values{};
    if (!known.empty() && known[0] == c128{}) throw InputError("a[0] must not be zero");
    if (std::ranges::count(known, c128{}) + 1 < std::ssize(known)) return;
    // SciPy feeds the outputs back even through zeros, and a NaN passes those.
    if (a.size() > 1 && given.builder.spreads_nan_as_scipy) return;
    const bool is_one = !known.empty() && known[0] == c128{1, 0};
    taps = is_one ? b : b / converted(sliced(a, 0, {0, 1}), Type{type.is_double, a.is_complex()});
  }

  [[nodiscard]] Index width() const { return std::max(a.size(), b.size()) - 1; }
};

/// The state is what the samples so far add to the outputs to come.
Object fir_from_state(const Array& x, int axis, const Array& taps, const Array& initial) {
  const Index samples = x.extent(axis);
  const Index width = initial.extent(axis);
  if (samples == 0) return Object::tuple({x, initial});
  const Array full =
      filtered(x, padded(taps, 0, 0, width + 1 - taps.size()), x.type, {axis, ops::FilterMode::full});
  const Array sum = full + padded(initial, axis, 0, samples);
  return Object::tuple(
      {x.builder->with_axes_of(sliced(sum, axis, {0, samples}), x), sliced(sum, axis, {samples, width})});
}

/// A `b` that is too long for the direct form is a FIR filter in front of the `poles`, which is the length of
/// `a`.
Array from_rest(const Array& x, int axis, const Recurrence& filter, Index poles) {
  const auto b = filter.coefficients.begin();
  const auto a = b + filter.order() + 1;
  Recurrence feedback{Recurrence::Rule::direct, graph::Values(poles)};
  feedback.coefficients[0] = {1, 0};
  feedback.coefficients.insert(feedback.coefficients.end(), a, a + poles);
  const auto is_planned = [&](const Recurrence& recurrence) {
    return plan_recursive_filter({recurrence, x.type, x.extent(axis)}, false).has_value();
  };
  if (feedback.order() == filter.order() || x.size() == 0 || is_planned(filter) || !is_planned(feedback))
    return filtered_recursively(x, axis, filter).outputs;
  const Array taps = x.builder->constant(
      {a - b}, std::any_of(b, a, [](c128 tap) { return tap.im != 0; }) ? x.type : x.type.real(), {b, a});
  return filtered_recursively(filtered(x, taps, x.type, {axis}), axis, feedback).outputs;
}

Object lfilter(const Given& given) {
  const auto [samples, axis] = samples_given(given);
  const Fraction fraction(given, given["zi"]);
  const Array x = converted(samples, fraction.type);
  if (given["zi"].is_none()) {
    if (fraction.taps) return filtered(x, *fraction.taps, x.type, {axis});
    return from_rest(x, axis, direct_form_given(given, x.type), fraction.a.size());
  }
  const Array zi = given.builder.array_of(given["zi"], x.type);
  const Shape shape = shape_with(x, axis, fraction.width());
  if (zi.rank() != x.rank() || zi.extent(axis) != shape[axis] || ops::broadcast(zi.shape(), shape) != shape)
    throw InputError(
        fmt::format("zi must have the shape {}, and not {}", to_string(shape), to_string(zi.shape())));
  const Array initial = broadcast_to(zi, shape).arranged_as(Arrangement::bare).in_units("");
  if (fraction.taps) return fir_from_state(x, axis, *fraction.taps, initial);
  const Scanned result = filtered_recursively(x, axis, direct_form_given(given, x.type), initial);
  return Object::tuple({result.outputs, result.state});
}

Object sosfilt(const Given& given) {
  const auto [samples, axis] = samples_given(given);
  const Recurrence filter = sections_given(given);
  const Array x = converted(samples, filter_type(given, {given.array("sos"), samples}, given["zi"]));
  if (given["zi"].is_none()) return filtered_recursively(x, axis, filter).outputs;
  const Array zi = given.builder.array_of(given["zi"], x.type);
  Shape shape = shape_with(x, axis, 2);
  shape.insert(shape.begin(), filter.sections());
  if (zi.shape() != shape)
    throw InputError(
        fmt::format("zi must have the shape {}, and not {}", to_string(shape), to_string(zi.shape())));
  const Array by_lines = moved_axes(zi, {0}, {axis});
  const Scanned result =
      filtered_recursively(x, axis, filter, reshaped(by_lines, shape_with(x, axis, filter.width())));
  return Object::tuple({result.outputs, moved_axes(reshaped(result.state, by_lines.shape()), {axis}, {0})});
}

Padding padding_given(const Given& given, Index usual) {
  using enum Extension;
  if (given["padtype"].is_none()) return {};
  return {one_of<Extension>(given["padtype"], {{"'odd'", odd}, {"'even'", even}, {"'constant'", constant}}),
          given["padlen"].integer_if_given().value_or(usual)};
}

/// `filter(x, padding)`, for the `samples` in this `type`. SciPy extends integers before it converts them, so
/// they may wrap. Where the builder's integers wrap, these do too.
template <class Filter>
Array with_padding(const Array& samples, Type type, int axis, const Padding& padding, const Filter& filter) {
  const bool may_wrap = samples.builder->wraps_integers && samples.type.is_integer() &&
                        padding.extension == Extension::odd && padding.edge > 0;
  if (!may_wrap) return filter(converted(samples, type), padding);
  padding.require_room(samples, axis);
  const Array longer = filter(converted(padding.around(samples, axis), type), Padding{});
  Array y =
      samples.builder->with_axes_of(sliced(longer, axis, {padding.edge, samples.extent(axis)}), samples);
  y.arrangement = samples.arrangement;
  return y;
}

Array recursive_both_ways(const Array& samples, Type type, int axis, const Recurrence& filter,
                          const Padding& padding) {
  return with_padding(samples, type, axis, padding, [&](const Array& x, const Padding& rest) {
    return filtered_both_ways(x, axis, filter, rest);
  });
}

Object sosfiltfilt(const Given& given) {
  const auto [x, axis] = samples_given(given);
  const Recurrence filter = sections_given(given);
  return recursive_both_ways(x, filter_type(given, {as_floating(given.array("sos")), x}), axis, filter,
                             padding_given(given, usual_edge(filter)));
}

/// A steady start is as if the first sample had come `taps.size() - 1` times before. That matters only where
/// the edge is shorter.
Array fir_both_ways(const Array& x, int axis, const Array& taps, Padding padding) {
  padding.require_room(x, axis);
  const Index reach = taps.size() - 1;
  padding.edge = std::min(padding.edge, reach);
  const Padding steady{Extension::constant, reach - padding.edge};
  const Array longer = steady.around(padding.around(x, axis), axis);
  const Array there =
      sliced(filtered(longer, taps, x.type, {axis}), axis, {reach, x.extent(axis) + padding.edge});
  const Array held = sliced(steady.around(there, axis), axis, {steady.edge, x.extent(axis) + reach});
  const Array back =
      filtered(held, sliced(taps, 0, {reach, reach + 1, -1}), x.type, {axis, ops::FilterMode::valid});
  Array y = x.builder->with_axes(back, x.builder->axes_of(x));
  y.arrangement = x.arrangement;
  return y;
}

Object filtfilt(const Given& given) {
  const Array samples = given.array("x");
  const int axis = samples_given(given).second;
  const Fraction fraction(given, {});
  const Padding padding = padding_given(given, 3 * (fraction.width() + 1));
  if (!fraction.taps)
    return recursive_both_ways(samples, fraction.type, axis, direct_form_given(given, fraction.type),
                               padding);
  return with_padding(samples, fraction.type, axis, padding, [&](const Array& x, const Padding& rest) {
    return fir_both_ways(x, axis, *fraction.taps, rest);
  });
}

Object decimate(const Given& given) {
  const auto [samples, axis] = samples_given(given);
  const Array x = as_floating(samples);
  const Index factor = given["q"].integer();
  if (factor < 1) throw InputError("q must be positive");
  const double cutoff = 1 / static_cast<double>(factor);
  const Index outputs = ceil_div(x.extent(axis), factor);
  const bool is_zero_phase = given["zero_phase"].is_true();
  if (one_of<bool>(given["ftype"], {{"'iir'", false}, {"'fir'", true}})) {
    const ops::FilterDesign design{given["n"].integer_if_given().value_or(20 * factor) + 1, {cutoff}};
    const ops::FilterSettings settings{axis, is_zero_phase ? ops::FilterMode::same : ops::FilterMode::causal,
                                       1, factor, given.builder.spreads_nan_as_scipy};
    Builder& builder = given.builder;
    return builder
        .call("decimate",
              ops::make_filter(builder.value_of(x), ops::design_filter(design), settings, builder.messages),
              {x})[0]
        .in_units(samples.units);
  }
  const Recurrence filter =
      ops::design_recursive(
          {.order = given["n"].integer_if_given().value_or(8), .cutoffs = {0.8 * cutoff}, .ripple = 0.05})
          .sections();
  const Array y = is_zero_phase
                      ? recursive_both_ways(samples, x.type, axis, filter, {.edge = usual_edge(filter)})
                      : filtered_recursively(x, axis, filter).outputs;
  return sliced(y, axis, {0, outputs, factor}).in_units(samples.units);
}

/// Real coefficients as an array, whose digits `coefficients_given` finds again.
Array designed(Builder& builder, const Shape& shape, const graph::Values& values) {
  const Array array = builder.constant(shape, builder.made_type(), values);
  std::vector<double> row(values.size());
  std::ranges::transform(values, row.begin(), &c128::re);
  builder.known_rows[array.base] = lazy_window_of(std::move(row));
  return array;
}

Object b_and_a(Builder& builder, const Recurrence& filter) {
  const graph::Values& all = filter.coefficients;
  const auto middle = all.begin() + std::ssize(all) / 2;
  return Object::tuple({designed(builder, {all.end() - middle}, {all.begin(), middle}),
                        designed(builder, {all.end() - middle}, {middle, all.end()})});
}

Object classic_design(const Given& given) {
  using enum ops::BandType;
  Builder& builder = given.builder;
  ops::RecursiveDesign design{.order = given["N"].integer(),
                              .type = one_of<ops::BandType>(given["btype"], {{"'lowpass'", low_pass},
                                                                             {"'highpass'", high_pass},
                                                                             {"'bandpass'", band_pass},
                                                                             {"'bandstop'", band_stop},
                                                                             {"'low'", low_pass},
                                                                             {"'high'", high_pass},
                                                                             {"'band'", band_pass},
                                                                             {"'stop'", band_stop},
                                                                             {"'lp'", low_pass},
                                                                             {"'hp'", high_pass},
                                                                             {"'bp'", band_pass},
                                                                             {"'bs'", band_stop}}),
                              .sample_rate = given["fs"].is_none() ? 2 : given["fs"].real()};
  if (given.arguments.contains("rp")) design.ripple = given["rp"].real();
  if (row_of(given, "Wn").is_complex()) throw InputError("Wn must be real");
  for (const c128 cutoff : coefficients_given(given, "Wn")) design.cutoffs.push_back(cutoff.re);
  const ops::ZerosAndPoles filter = ops::design_recursive(design);
  if (one_of<bool>(given["output"], {{"'ba'", true}, {"'sos'", false}}))
    return b_and_a(builder, filter.direct_form());
  const Recurrence sections = filter.sections();
  return designed(builder, {sections.sections(), 6}, sections.coefficients);
}

Object iirnotch(const Given& given) {
  return b_and_a(given.builder, ops::design_notch(given["w0"].real(), given["Q"].real(), given["fs"].real()));
}

Object lfilter_zi(const Given& given) {
  const Type type = filter_type(given, {row_of(given, "b"), row_of(given, "a")});
  const Recurrence filter = direct_form_given(given, type);
  return given.builder.constant({filter.width()}, type, steady_state(filter));
}

Object sosfilt_zi(const Given& given) {
  const Recurrence filter = sections_given(given);
  return given.builder.constant({filter.sections(), 2}, filter_type(given, {given.array("sos")}),
                                steady_state(filter));
}

}  // namespace

Chapter recursive_filters_chapter() {
  return {"Recursive filters",
          {{"butter(N, Wn, btype='low', !analog=False, output='ba', fs=None)",
            "A Butterworth filter, as b and a or as sections", classic_design},
           {"cheby1(N, rp, Wn, btype='low', !analog=False, output='ba', fs=None)",
            "A Chebyshev filter with rp decibels of ripple in the band that it passes", classic_design},
           {"iirnotch(w0, Q, fs=2.0)", "The b and a of a notch", iirnotch},
           {"lfilter(b, a, x, axis=-1, zi=None)", "A causal filter. With zi, also its final state", lfilter},
           {"sosfilt(sos, x, axis=-1, zi=None)", "The same in second-order sections, which are more accurate",
            sosfilt},
           {"lfilter_zi(b, a)", "The state that a long run of ones leaves", lfilter_zi},
           {"sosfilt_zi(sos)", "The same for sections", sosfilt_zi},
           {"filtfilt(b, a, x, axis=-1, padtype='odd', padlen=None, !method='pad', !irlen=None)",
            "A filter forwards and then backwards, for no shift of phase", filtfilt},
           {"sosfiltfilt(sos, x, axis=-1, padtype='odd', padlen=None)", "The same in sections", sosfiltfilt},
           {"decimate(x, q, n=None, ftype='iir', axis=-1, zero_phase=True)",
            "A low-pass filter, and then every q-th output", decimate}}};
}

}  // namespace crunch::language
