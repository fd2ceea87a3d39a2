#include <fmt/core.h>

#include "engine/language/array_manipulation.hpp"
#include "engine/language/elementwise.hpp"
#include "engine/language/function_table.hpp"
#include "engine/language/reductions.hpp"
#include "engine/language/table/makers.hpp"
#include "engine/language/table/spectra.hpp"
#include "engine/language/table/windows.hpp"
#include "engine/ops/signals/spectra.hpp"

namespace crunch::language {
namespace {

bool wants_median(const Given& given) {
  return one_of<bool>(given["average"], {{"'mean'", false}, {"'median'", true}});
}

/// Both sides of a real signal's spectrum are those of the same signal as a complex one.
Array recording_of(const Given& given, const Array& signal) {
  const Array x = as_least_floating(signal);
  const bool is_two_sided =
      given.arguments.contains("return_onesided") && !given["return_onesided"].is_true();
  return is_two_sided ? converted(x, x.type.complex()) : x;
}

struct Segments : ops::SpectraSettings {
  /// A window that is read or computed, and so can't be the kernel's. That one is a boxcar then.
  std::optional<Array> taper{};
};

/// All but the scaling. The overlap is left open unless it was given.
Segments segments_of(const Given& given, const Array& x) {
  const std::optional<Array> weights = weights_given(given.builder, given["window"]);
  const std::optional<ops::Window> window =
      weights ? known_window(*weights) : ops::Window(named_window(given["window"]));
  Segments settings{{.axis = axis_within(given["axis"].integer(), x.rank()),
                     .segment = given["nperseg"].integer_if_given().value_or(weights ? weights->size() : 256),
                     .overlap = given["noverlap"].integer_if_given(),
                     .length = given["nfft"].integer_if_given(),
                     .window = window.value_or(ops::Window("boxcar")),
                     .sample_rate = given["fs"].real(),
                     .detrend = one_of<Detrend>(given["detrend"], {{"'constant'", Detrend::constant},
                                                                   {"'linear'", Detrend::linear},
                                                                   {"False", Detrend::none},
                                                                   {"None", Detrend::none}})},
                    window ? std::nullopt : weights};
  if (weights && (weights->size() != settings.segment || weights->size() > x.extent(settings.axis))) {
    throw InputError(fmt::format("a window of {} weights needs that nperseg, and a signal at least as long",
                                 weights->size()));
  }
  settings.time_unit = time_unit_of(given);
  if (const Index samples = x.extent(settings.axis); settings.segment > samples) {
    given.builder.messages.warn(
        fmt::format("line {}: nperseg is longer than the signal, and becomes {}, as in SciPy",
                    given.builder.line, samples));
    settings.segment = samples;
  }
  if (settings.segment < 1 || settings.overlap.value_or(0) < 0 || !(settings.sample_rate > 0) ||
      std::isinf(settings.sample_rate)) {
    throw InputError("nperseg and fs must be positive, and noverlap not negative");
  }
  return settings;
}

Segments power_settings(const Given& given, const Array& x) {
  Segments settings = segments_of(given, x);
  if (!given.arguments.contains("scaling")) return settings;
  settings.scale = one_of<PowerScale>(
      given["scaling"], {{"'density'", PowerScale::density}, {"'spectrum'", PowerScale::spectrum}});
  return settings;
}

/// The segments of `x`, end to end, each without its trend and with the `taper`. That is scaled so that with
/// a boxcar they give the spectra that `x` gives with the taper.
Array tapered_segments(const Array& x, const Segments& settings, const Array& taper) {
  Builder& builder = *x.builder;
  const int axis = static_cast<int>(settings.axis);
  const Index segment = taper.size();
  const Index step = segment - settings.overlap.value_or(segment / 2);
  if (step < 1) throw InputError("noverlap must be less than nperseg");
  Array segments = sliced(x, axis, {0, (x.extent(axis) - segment) / step + 1, step});
  segments.view.shape.insert(segments.view.shape.begin() + axis + 1, segment);
  segments.view.steps.insert(segments.view.steps.begin() + axis + 1, x.view.steps[axis]);
  if (settings.detrend != Detrend::none) {
    const char* const trend = settings.detrend == Detrend::linear ? "linear" : "constant";
    segments = called(builder, "detrend", {segments, axis + 1, Object::of_text(trend)}).array;
  }
  const Array weights = converted(taper, dtype::float64).arranged_as(Arrangement::bare);
  const Array level = settings.scale == PowerScale::density ? root_of_squares(weights, {{0}}, segment)
                                                            : apply(Function::abs, {mean(weights, {{0}})});
  Shape shape = x.shape();
  shape[axis] = segments.extent(axis) * segment;
  return reshaped(segments * along_axis(converted(weights / level, x.type.real()), axis + 1, segments.rank()),
                  shape);
}

Array spectra_by(decltype(&ops::make_psd) make, const std::string& name, Array x, Segments settings) {
  Builder& builder = *x.builder;
  if (settings.taper) {
    x = tapered_segments(x, settings, *settings.taper);
    settings.overlap = 0;
    settings.detrend = Detrend::none;
  }
  return builder.call(name, make(builder.value_of(x), settings, builder.messages), {x})[0];
}

/// With the segments along the last axis. As in SciPy, that is a view.
Array bins_of(const Array& x, const Segments& settings) {
  return moved_axes(spectra_by(ops::make_stft, "stft", x, settings), {settings.axis}, {-1});
}

Index transform_length(const ops::SpectraSettings& settings) {
  return settings.length.value_or(settings.segment.value());
}

Array frequencies_of(const Array& x, const ops::SpectraSettings& settings) {
  return frequencies(*x.builder, transform_length(settings), 1 / settings.sample_rate, !x.is_complex())
      .in_units(settings.time_unit.empty() ? "" : "cycles per sample");
}

/// The times of the segments along the last axis of `spectra`, if the first is at the sample `first`.
Array segment_times(const Array& spectra, const ops::SpectraSettings& settings, double first) {
  Builder& builder = *spectra.builder;
  const Index step = settings.segment.value() - settings.overlap.value();
  return converted((real_ramp(builder, spectra.extent(-1)) * step + first) / settings.sample_rate,
                   builder.made_type())
      .in_units(settings.time_unit);
}

/// With those times as the coordinates of its last axis.
Array with_segment_times(const Array& spectra, const ops::SpectraSettings& settings, double first) {
  const Index step = settings.segment.value() - settings.overlap.value();
  Axes axes = spectra.builder->axes_of(spectra);
  axes.back() = made_axis(
      "time", spectra.extent(-1),
      [=, rate = settings.sample_rate](Index s) { return (static_cast<double>(s * step) + first) / rate; },
      settings.time_unit);
  return spectra.builder->with_axes(spectra, axes);
}

Object welch(const Given& given) {
  const Array x = recording_of(given, given.array("x"));
  const Segments settings = power_settings(given, x);
  const Array power = wants_median(given)
                          ? median_of_segments(spectra_by(ops::make_periodograms, "spectrogram", x, settings))
                          : spectra_by(ops::make_psd, "welch", x, settings);
  return Object::tuple({frequencies_of(x, settings), power});
}

Object periodogram(Given given) {
  const Array x = given.array("x");
  const int axis = axis_within(given["axis"].integer(), x.rank());
  const Index samples = std::min(x.extent(axis), given["nfft"].integer_if_given().value_or(x.extent(axis)));
  if (samples < 1) throw InputError("a periodogram needs at least one sample");
  if (given["window"].is_none()) given.arguments["window"] = Object::of_text("boxcar");
  given.arguments["x"] = sliced(x, axis, {0, samples});
  given.arguments.insert({{"nperseg", samples}, {"noverlap", 0}, {"average", Object::of_text("mean")}});
  return welch(given);
}

Object csm(const Given& given) {
  const Array x = as_least_floating(given.array("x"));
  Segments settings = power_settings(given, x);
  settings.channel_axis = given["channel_axis"].integer_if_given();
  return Object::tuple(
      {frequencies_of(x, settings), apply(Function::conj, {spectra_by(ops::make_csd, "csm", x, settings)})});
}

/// The arguments `x` and `y` as two channels of one recording, `[..., 2, samples]`.
class SignalPair {
 public:
  explicit SignalPair(Given given) : axis_(given["axis"].integer()) {
    std::vector<Array> both{moved_axes(given.array("x"), {axis_}, {-1}),
                            moved_axes(given.array("y"), {axis_}, {-1})};
    lengths_ = {both[0].extent(-1), both[1].extent(-1)};
    const Index samples = std::max(both[0].extent(-1), both[1].extent(-1));
    for (Array& one : both) one = padded(one, one.rank() - 1, 0, samples - one.extent(-1));
    const std::optional<Shape> shape = ops::broadcast(both[0].shape(), both[1].shape());
    if (!shape) throw InputError("the other axes of x and y don't broadcast");
    channels_ = recording_of(
        given, stacked(given.builder, {broadcast_to(both[0], *shape), broadcast_to(both[1], *shape)}, -2));
    given.arguments["axis"] = -1;
    settings_ = power_settings(given, channels_);
  }

  /// The mean of conj(X_i) X_j.
  [[nodiscard]] Array mean(Index i, Index j) const {
    const Array matrices = spectra_by(ops::make_csd, "csd", channels_, settings_);
    return subscripted(matrices, Object::tuple({Object(Object::Sort::ellipsis), i, j}));
  }

  /// The power spectrum of one of the two. That of the shorter has only its own segments, and no padding.
  [[nodiscard]] Array power(Index i) const {
    if (lengths_[i] == channels_.extent(-1)) return apply(Function::real, {mean(i, i)});
    if (lengths_[i] < settings_.segment) {
      throw InputError(fmt::format("the shorter signal has {} samples, so nperseg can't be {}", lengths_[i],
                                   *settings_.segment));
    }
    const Array own = dropped(
        sliced(sliced(channels_, channels_.rank() - 1, {0, lengths_[i]}), channels_.rank() - 2, {i, 1}), -2);
    Segments settings = settings_;
    settings.axis = own.rank() - 1;
    return spectra_by(ops::make_psd, "welch", own, settings);
  }

  /// Of the real and the imaginary parts of conj(X) Y, each on its own.
  [[nodiscard]] Array median() const {
    const Array bins = bins_of(channels_, settings_);
    const auto channel = [&](Index i) { return dropped(sliced(bins, bins.rank() - 3, {i, 1}), -3); };
    const Array products = apply(Function::conj, {channel(0)}) * channel(1);
    const auto part = [&](Function function) { return median_of_segments(apply(function, {products})); };
    const Array one_side = apply(Function::make_complex, {part(Function::real), part(Function::imag)});
    if (channels_.is_complex()) return one_side;
    const Array twice_bin = ramp(*bins.builder, one_side.extent(-1)) * 2;
    const Array has_mirror =
        apply(Function::less, {0, twice_bin * (transform_length(settings_) - twice_bin)});
    return where(has_mirror, one_side * 2, one_side);
  }

  /// The frequencies, and `spectrum` with them in the place of time.
  [[nodiscard]] Object result(const Array& spectrum) const {
    return Object::tuple({frequencies_of(channels_, settings_), moved_axes(spectrum, {-1}, {axis_})});
  }

 private:
  Index axis_;
  Shape lengths_;
  Array channels_;
  Segments settings_;
};

Object csd(const Given& given) {
  const SignalPair pair(given);
  return pair.result(wants_median(given) ? pair.median() : pair.mean(0, 1));
}

Object coherence(Given given) {
  // A coherence doesn't depend on the scale of either signal, but their spectra may be out of range.
  for (const std::string name : {"x", "y"}) {
    const Array signal = as_least_floating(given.array(name));
    given.arguments[name] =
        signal * scale_towards_one(signal, {{axis_within(given["axis"].integer(), signal.rank())}});
  }
  const SignalPair pair(given);
  const Array cross = apply(Function::abs, {pair.mean(0, 1)});
  return pair.result(cross / pair.power(0) * (cross / pair.power(1)));
}

Object spectrogram(const Given& given) {
  const Array x = recording_of(given, given.array("x"));
  Segments settings = power_settings(given, x);
  settings.overlap = settings.overlap.value_or(settings.segment.value() / 8);
  const auto of_bins = one_of<std::optional<Function>>(
      given["mode"],
      {{"'psd'", {}}, {"'complex'", {}}, {"'magnitude'", Function::abs}, {"'angle'", Function::angle}});
  Array spectra = given["mode"].text == "psd" ? spectra_by(ops::make_periodograms, "spectrogram", x, settings)
                                              : bins_of(x, settings);
  const double first = static_cast<double>(settings.segment.value()) / 2;
  if (settings.taper) spectra = with_segment_times(spectra, settings, first);
  if (of_bins) spectra = apply(*of_bins, {spectra});
  return Object::tuple({frequencies_of(x, settings), segment_times(spectra, settings, first), spectra});
}

/// With `width` more samples at each end, by one of `stft`'s boundaries.
Array extended(const Array& x, int axis, Index width, const std::string& boundary) {
  const Index last = x.extent(axis) - 1;
  if (boundary == "zeros" || width == 0) return padded(x, axis, width, width);
  const auto border = [&](Index end, Index mirror) -> Array {
    const Array edge = sliced(x, axis, {end, width, 0});
    if (boundary == "constant") return edge;
    const Array mirrored = sliced(x, axis, {mirror, width, -1});
    return boundary == "even" ? mirrored : 2 * edge - mirrored;
  };
  return concatenated(*x.builder, {border(0, width), x, border(last, last - 1)}, axis);
}

Object stft(const Given& given) {
  Array x = recording_of(given, given.array("x"));
  Segments settings = segments_of(given, x);
  const Index segment = settings.segment.value();
  const Index step = segment - settings.overlap.emplace(settings.overlap.value_or(segment / 2));
  if (step < 1) throw InputError("noverlap must be less than nperseg");
  settings.scale = stft_scale(given["scaling"]);
  const auto boundary = one_of<std::string>(
      given["boundary"],
      {{"'zeros'", "zeros"}, {"'even'", "even"}, {"'odd'", "odd"}, {"'constant'", "constant"}, {"None", ""}});
  const int axis = static_cast<int>(settings.axis);
  const Index width = boundary.empty() ? 0 : segment / 2;
  const Index rest =
      given["padded"].is_true() ? (step - (x.extent(axis) + 2 * width - segment) % step) % step : 0;
  x = boundary == "zeros" ? padded(x, axis, width, width + rest)
                          : padded(extended(x, axis, width, boundary), axis, 0, rest);
  const Array bins = bins_of(x, settings);
  const double first = boundary.empty() ? static_cast<double>(segment) / 2 : 0;
  // The node counts its times from the start of the padding.
  return Object::tuple({frequencies_of(x, settings), segment_times(bins, settings, first),
                        with_segment_times(bins, settings, first)});
}

}  // namespace

std::string time_unit_of(const Given& given) { return given.left_out.contains("fs") ? "samples" : ""; }

PowerScale stft_scale(const Object& scaling) {
  return one_of<PowerScale>(scaling, {{"'spectrum'", PowerScale::spectrum}, {"'psd'", PowerScale::density}});
}

Chapter spectra_chapter() {
  const std::string segments =
      "fs=1.0, window='hann', nperseg=None, noverlap=None, nfft=None, detrend='constant', ";
  const std::string sides = "return_onesided=True, scaling='density', axis=-1";
  return {
      "Spectra",
      {{"welch(x, " + segments + sides + ", average='mean')", "The frequencies, and the power spectrum",
        welch},
       {"periodogram(x, fs=1.0, window='boxcar', nfft=None, detrend='constant', " + sides + ")",
        "The same, of one segment", periodogram},
       {"csd(x, y, " + segments + sides + ", average='mean')", "The frequencies, and the cross spectrum",
        csd},
       {"coherence(x, y, " + segments + "axis=-1)", "The frequencies, and the squared coherence", coherence},
       {"csm(x, " + segments + "scaling='density', axis=-1, channel_axis=None)",
        "The frequencies, and the mean of X X^H over the channels: (..., frequency, channel, channel)", csm},
       {"spectrogram(x, fs=1.0, window=('tukey',0.25), nperseg=None, noverlap=None, nfft=None, "
        "detrend='constant', " +
            sides + ", mode='psd')",
        "The frequencies, the times, and the spectrum of each segment", spectrogram},
       {"stft(x, fs=1.0, window='hann', nperseg=256, noverlap=None, nfft=None, detrend=False, "
        "return_onesided=True, boundary='zeros', padded=True, axis=-1, scaling='spectrum')",
        "The frequencies, the times, and the transform of each segment", stft},
       {"istft(Zxx, fs=1.0, window='hann', nperseg=None, noverlap=None, nfft=None, input_onesided=True, "
        "boundary=True, time_axis=-1, freq_axis=-2, scaling='spectrum')",
        "The times, and the signal that has this stft", istft}}};
}

}  // namespace crunch::language
