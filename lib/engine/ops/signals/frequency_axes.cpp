#include "engine/ops/signals/frequency_axes.hpp"

#include <fmt/core.h>

#include <cmath>

namespace crunch::ops {
namespace {

/// The first `bins` of a transform of `n` points, which has no negative frequencies if it `is_halved`.
Axis frequencies_of(const Axis& axis, const std::string& name, Index n, Index bins, bool is_halved) {
  const std::optional<double> spacing = axis.spacing();
  const double step = 1 / (static_cast<double>(n) * std::abs(spacing.value_or(1)));
  const Index first_negative = is_halved ? bins : (n + 1) / 2;
  return made_axis(
      name, bins, [=](Index k) { return static_cast<double>(k < first_negative ? k : k - n) * step; },
      frequency_unit(spacing ? axis.spacing_unit() : "samples"));
}

/// A `shift` together with entry `i` of `rolls`, if there are any, from 0 to below the `length`.
Index whole_roll(Index shift, const Shape& rolls, std::size_t i, Index length) {
  return ((shift + (rolls.empty() ? 0 : rolls[i])) % length + length) % length;
}

bool holds_frequencies(const Axis& axis) { return axis.name.find("frequency") != std::string::npos; }

}  // namespace

void name_transformed_axes(const FftOptions& options, const Axes& input, Axes& result) {
  Shape shape;
  for (const Axis& axis : input) shape.push_back(axis.length);
  const Shape lengths = fft_lengths(shape, options);
  const bool is_inverse = options.transform == Transform::ifft || options.transform == Transform::irfft;
  for (std::size_t i = 0; i < options.axes.size(); ++i) {
    const Axis& from = input[options.axes[i]];
    Axis& to = result[options.axes[i]];
    const Index n = lengths[i];
    if (is_inverse && from.untransformed && from.untransformed->length == n) {
      to = *from.untransformed;
    } else if (from.is_named() && !holds_frequencies(from) && options.transform != Transform::irfft) {
      to = frequencies_of(from, options.axes.size() == 1 ? "frequency" : from.name + "_frequency", n,
                          to.length, options.transform == Transform::rfft && i + 1 == options.axes.size());
      const Index input_roll = whole_roll(options.centered ? (n + 1) / 2 : 0, options.input_rolls, i, n);
      if (!is_inverse && n == from.length)
        to.untransformed = std::make_shared<const Axis>(from.rolled(input_roll));
    }
    const Index shift = options.centered || options.shift ? to.length / 2 : 0;
    to = to.rolled(whole_roll(shift, options.output_rolls, i, to.length));
  }
}

SampleRate sample_rate_of(const Value& x, int axis, std::optional<double> given, const Messages& messages) {
  const Axis& time = x.axes[axis];
  if (!time.is_numbered() || time.length < 2) return given ? SampleRate{*given, ""} : SampleRate{};
  const std::optional<double> spacing = time.spacing();
  if (given) {
    const bool agrees = spacing && std::abs(*given * std::abs(*spacing) - 1) < 1e-3;
    return {*given, agrees ? time.spacing_unit() : ""};
  }
  if (spacing) return {1 / std::abs(*spacing), time.spacing_unit()};
  throw InputError(fmt::format(
      "the coordinates of the axis {} of {} are not evenly spaced, so they give no sample rate; take a slice "
      "that is even, or give {} to treat the samples as if they were",
      time.name, x.name, messages.option("sample_rate")));
}

}  // namespace crunch::ops
