#include "engine/ops/signals/recording.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "crunch/fft/options.hpp"

namespace crunch::ops {
namespace {

void require_segments(const Items& items, Index segment, const SpectralOptions& options,
                      const Messages& messages) {
  const auto given = [&](const char* name, Index value) {
    return messages.spell(name, std::to_string(value));
  };
  if (segment > options.samples) {
    const auto longest = std::ranges::max_element(items.shape);
    throw InputError(
        fmt::format("{}, so axis {} is shorter than a segment of {}; choose a shorter {}{}",
                    items.description(), items.axes[0], segment, messages.option("segment"),
                    *longest >= segment ? ", or " + given("axis", longest - items.shape.begin()) : ""));
  }
  if (options.overlap >= segment) {
    throw InputError(
        fmt::format("{} must be less than the segment of {}", given("overlap", options.overlap), segment));
  }
  if (options.length < segment) {
    throw InputError(fmt::format("{} must be at least the segment of {}, since it pads",
                                 given("length", options.length), segment));
  }
  if (options.length > max_fft_length) {
    throw InputError(fmt::format("a segment of {} is past the limit of 2^27 points", options.length));
  }
}

void require_gain(const SpectralOptions& options, const std::string& name, const Messages& messages) {
  Index zeros = 0;
  double sum = 0;
  options.lazy_window.for_each_piece([&](Index, std::span<const double> weights) {
    zeros += std::ranges::count(weights, 0.0);
    sum = std::reduce(weights.begin(), weights.end(), sum);
  });
  if (zeros == options.segment()) throw InputError(fmt::format("the window {} is all zeros", name));
  if (options.scale == PowerScale::spectrum && sum == 0) {
    throw InputError(fmt::format("the window {} sums to zero, which {} divides by", name,
                                 messages.spell("scaling", "spectrum")));
  }
}

}  // namespace

Recording::Recording(const Value& x, const SpectraSettings& settings, const Messages& messages)
    : items{x.shape, resolve_axes({settings.axis}, require_dense(x), messages), x.name},
      type(x.type),
      window(settings.window.settings()),
      time_unit(settings.time_unit) {
  const Index segment = settings.segment.value_or(settings.window.length().value_or(256));
  options = {.samples = items.extent(0),
             .overlap = settings.overlap.value_or(segment / 2),
             .length = settings.length.value_or(segment),
             .sample_rate = settings.sample_rate,
             .detrend = settings.detrend,
             .scale = settings.scale,
             .interleaved = dense_strides(items.shape)[time_axis()] > 1};
  require_segments(items, segment, options, messages);
  options.lazy_window = settings.window.weights(segment, "a segment");
  if (!settings.window.has_gain()) require_gain(options, settings.window.name(), messages);
}

std::string Recording::settings() const {
  return fmt::format("{} {} {} {}", to_string({items.axes.begin(), items.axes.end()}),
                     to_string({options.segment(), options.overlap, options.length,
                                static_cast<Index>(options.detrend), static_cast<Index>(options.scale)}),
                     options.sample_rate, window);
}

void Recording::take_channels(std::optional<Index> axis, const Messages& messages) {
  const Index last = std::ssize(items.shape) - 1;
  if (last == 0)
    throw InputError(items.description() + ", so it has no axis of channels; psd takes one signal");
  const int channels = resolve_axes({axis.value_or(time_axis() == last ? last - 1 : last)},
                                    {items.name, items.shape, type}, messages)[0];
  const std::string both = messages.option("axis") + " and " + messages.option("channel_axis");
  if (channels == time_axis()) {
    throw InputError(fmt::format("{} both name axis {} of {}", both, channels, items.name));
  }
  items.axes.insert(items.axes.begin(), channels);
  require_width(items, items.extent(0), "see " + both);
}

Items Recording::in_place_of_time(const Shape& extents) const {
  Items result{items.shape, std::vector<int>(extents.size())};
  result.shape.insert(result.shape.erase(result.shape.begin() + time_axis()), extents.begin(), extents.end());
  std::iota(result.axes.begin(), result.axes.end(), time_axis());
  return result;
}

graph::Binding Recording::in_grid(int grid_axis) const {
  graph::Binding binding = items.in_grid(items.batch(), type);
  binding.ties[time_axis()] = {
      grid_axis, {{.step = options.step(), .last = options.segment() - 1, .extent = options.samples}}};
  return binding;
}

graph::Scale Recording::frequencies(int axis) const {
  const Index n = options.length;
  const Index first_negative = type.is_complex ? (n + 1) / 2 : n;
  // Rounded as by numpy.fft.fftfreq.
  const double spacing = 1 / (static_cast<double>(n) * (1 / options.sample_rate));
  return {"frequency", axis,
          [=](Index k) { return static_cast<double>(k < first_negative ? k : k - n) * spacing; },
          frequency_unit(time_unit)};
}

graph::Scale Recording::segment_centres(int axis) const {
  return {"time", axis,
          [step = options.step(), segment = options.segment(), rate = options.sample_rate](Index s) {
            return static_cast<double>(2 * s * step + segment) / 2 / rate;
          },
          time_unit};
}

reference::Deviation Recording::verify(const graph::Sample& item, const std::vector<int>& out_axes) const {
  const reference::ItemArray& out = item.results[0];
  if (element_count(out.shape) == 0) return {};
  const auto entry = [&](Index bin, Index i, Index j) {
    Region place = whole(Shape(out.shape.size(), 1));
    const Shape coordinates{bin, i, j};
    for (std::size_t k = 0; k < out_axes.size(); ++k) place.start[out_axes[k]] = coordinates[k];
    return out.values(place)[0];
  };
  SpectralOptions with_weights = options;
  with_weights.window = all_weights(options.lazy_window);
  const reference::ItemArray samples = items.matrix(item.inputs[0]);
  return reference::check_spectra(items.axes.size() == 2 ? samples : reference::transposed(samples),
                                  {with_weights, !type.is_complex, type.is_double, entry});
}

reference::Deviation Recording::verify_bins(const graph::Sample& item) const {
  SpectralOptions with_weights = options;
  with_weights.window = all_weights(options.lazy_window);
  const auto all = [](const reference::ItemArray& array) { return array.values(whole(array.shape)); };
  return reference::check_bins(all(item.inputs[0]), all(item.results[0]), with_weights, type.is_double);
}

}  // namespace crunch::ops
