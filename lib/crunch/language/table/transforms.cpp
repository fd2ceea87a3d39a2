#include <fmt/core.h>

#include "crunch/language/arrays.hpp"
#include "crunch/language/elementwise.hpp"
#include "crunch/language/functions.hpp"
#include "crunch/language/table/makers.hpp"
#include "crunch/ops/spectra.hpp"
#include "crunch/ops/transform.hpp"

namespace crunch::language {
namespace {

template <class T>
T one_of(const Object& word, const std::vector<std::pair<std::string, T>>& choices) {
  std::string all;
  for (const auto& [text, value] : choices) {
    if (word.describe() == text) return value;
    all += (all.empty() ? "" : ", ") + text;
  }
  throw InputError(fmt::format("{} is not supported; take one of {}", word.describe(), all));
}

Array transformed(const std::string& name, Transform transform, const Given& given, const Object& lengths,
                  const Object& axes) {
  const Array a = as_floating(given.array("a"));
  ops::TransformSettings settings{{transform}};
  if (!lengths.is_none()) settings.options.lengths = lengths.integers();
  settings.options.norm = one_of<Norm>(given["norm"], {{"None", Norm::backward},
                                                       {"'backward'", Norm::backward},
                                                       {"'ortho'", Norm::ortho},
                                                       {"'forward'", Norm::forward}});
  settings.axes = axes.is_none()
                      ? all_axes(lengths.is_none() ? a.rank() : std::ssize(settings.options.lengths))
                      : axes.integers();
  for (Index& axis : settings.axes) axis -= axes.is_none() ? std::ssize(settings.axes) : 0;
  if (settings.axes.empty()) throw InputError(name + " needs an axis to transform");
  if (!lengths.is_none() && settings.options.lengths.size() != settings.axes.size())
    throw InputError("s and axes must list equally many values");
  Builder& builder = given.builder;
  return builder.call(name, ops::make_transform(builder.value_of(a), settings, builder.messages), {a})[0];
}

Object shifted(const Given& given, int direction) {
  const Array x = given.array("x");
  Shape shifts(x.rank());
  for (const Index axis : given["axes"].is_none() ? all_axes(x.rank()) : given["axes"].integers()) {
    shifts[axis_within(axis, x.rank())] += direction * (x.extent(axis) / 2);
  }
  return rolled(x, shifts);
}

ops::SpectraSettings spectra_settings(const Given& given, const Array& x) {
  ops::SpectraSettings settings{
      .axis = given["axis"].integer(),
      .segment = given["nperseg"].integer_if_given().value_or(256),
      .overlap = given["noverlap"].integer_if_given(),
      .length = given["nfft"].integer_if_given(),
      .window = named_window(given["window"]),
      .sample_rate = given["fs"].real(),
      .detrend =
          one_of<Detrend>(given["detrend"], {{"'constant'", Detrend::constant}, {"False", Detrend::none}}),
      .scale = one_of<PowerScale>(
          given["scaling"], {{"'density'", PowerScale::density}, {"'spectrum'", PowerScale::spectrum}})};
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

Object spectrum(const Given& given, bool is_matrix) {
  const Array x = as_floating(given.array("x"));
  Builder& builder = given.builder;
  ops::SpectraSettings settings = spectra_settings(given, x);
  if (is_matrix) settings.channel_axis = given["channel_axis"].integer_if_given();
  const auto make = is_matrix ? ops::make_csd : ops::make_psd;
  const Array result = builder.call(is_matrix ? "csm" : "welch",
                                    make(builder.value_of(x), settings, builder.messages), {x})[0];
  const Index length = settings.length.value_or(settings.segment.value());
  return Object::tuple({frequencies(builder, length, 1 / settings.sample_rate, !x.is_complex()),
                        apply(Function::conj, {result})});
}

}  // namespace

Chapter transforms_chapter() {
  struct Family {
    std::string name;
    Transform transform;
    std::string help;
  };
  Chapter chapter{"Transforms", {}};
  for (const Family& family : {Family{"fft", Transform::fft, "The Fourier transform"},
                               {"ifft", Transform::ifft, "The inverse transform"},
                               {"rfft", Transform::rfft, "The transform of real data"},
                               {"irfft", Transform::irfft, "The inverse of rfft"}}) {
    const auto of_one = [=](const Given& given) {
      return transformed(family.name, family.transform, given,
                         given["n"].is_none() ? Object() : given["n"].integer(), given["axis"].integer());
    };
    const auto of_several = [=](const Given& given) {
      return transformed(family.name, family.transform, given, given["s"], given["axes"]);
    };
    chapter.definitions.insert(
        chapter.definitions.end(),
        {{family.name + "(a, n=None, axis=-1, norm=None)", family.help, of_one},
         {family.name + "2(a, s=None, axes=(-2,-1), norm=None)", family.help + ", over two axes", of_several},
         {family.name + "n(a, s=None, axes=None, norm=None)", family.help + ", over any axes", of_several}});
  }
  chapter.definitions.insert(chapter.definitions.end(),
                             {{"fftshift(x, axes=None)", "With the zero frequency moved to the middle",
                               [](const Given& given) { return shifted(given, 1); }},
                              {"ifftshift(x, axes=None)", "The inverse of fftshift",
                               [](const Given& given) { return shifted(given, -1); }}});
  return chapter;
}

Chapter spectra_chapter() {
  const std::string segments =
      "(x, fs=1.0, window='hann', nperseg=None, noverlap=None, nfft=None, detrend='constant', ";
  return {
      "Spectra",
      {{"welch" + segments + "!return_onesided=True, scaling='density', axis=-1, !average='mean')",
        "The frequencies, and the power spectrum", [](const Given& given) { return spectrum(given, false); }},
       {"csm" + segments + "scaling='density', axis=-1, channel_axis=None)",
        "The frequencies, and the mean of X X^H over the channels: (..., frequency, channel, channel)",
        [](const Given& given) { return spectrum(given, true); }}}};
}

}  // namespace crunch::language
