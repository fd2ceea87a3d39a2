#include "crunch/ops/recording.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "crunch/fft/options.hpp"
#include "crunch/ops/window.hpp"

namespace crunch::ops {
namespace {

void require_segments(const Items& items, Index segment, const SpectralOptions& options) {
  if (segment > options.samples) {
    const auto longest = std::ranges::max_element(items.shape);
    throw InputError(
        fmt::format("{}, so axis {} is shorter than a segment of {}; choose a shorter --segment{}",
                    items.description(), items.axes[0], segment,
                    *longest >= segment ? fmt::format(", or --axis {}", longest - items.shape.begin()) : ""));
  }
  if (options.overlap >= segment) {
    throw InputError(
        fmt::format("--overlap {} must be less than the segment of {}", options.overlap, segment));
  }
  if (options.length < segment) {
    throw InputError(fmt::format("--length {} must be at least the segment of {}, since it pads",
                                 options.length, segment));
  }
  if (options.length > max_fft_length) {
    throw InputError(fmt::format("a segment of {} is past the limit of 2^27 points", options.length));
  }
}

void require_gain(const SpectralOptions& options, const std::string& name) {
  if (std::ranges::count(options.window, 0.0) == options.segment()) {
    throw InputError(fmt::format("the window {} is all zeros", name));
  }
  if (options.scale == PowerScale::spectrum &&
      std::reduce(options.window.begin(), options.window.end()) == 0) {
    throw InputError(fmt::format("the window {} sums to zero, which --scaling spectrum divides by", name));
  }
}

}  // namespace

Recording::Recording(const SpectraRequest& request, stream::Inputs& inputs)
    : input(open_dense(request.input, inputs)),
      items{input.shape(), resolve_axes({request.axis}, input), input.name()},
      type(inputs.working_type()) {
  const Window taper(request.window, inputs);
  const Index segment = request.segment.value_or(taper.length().value_or(256));
  options = {.samples = items.extent(0),
             .overlap = request.overlap.value_or(segment / 2),
             .length = request.length.value_or(segment),
             .sample_rate = request.sample_rate,
             .detrend = request.detrend,
             .scale = request.scale,
             .interleaved = dense_strides(items.shape)[time_axis()] > 1};
  require_segments(items, segment, options);
  options.window = taper.values(segment, "a segment");
  require_gain(options, request.window);
  window = taper.settings();
}

std::string Recording::settings() const {
  return fmt::format("{} {} {} {}", to_string({items.axes.begin(), items.axes.end()}),
                     to_string({options.segment(), options.overlap, options.length,
                                static_cast<Index>(options.detrend), static_cast<Index>(options.scale)}),
                     options.sample_rate, window);
}

void Recording::take_channels(std::optional<Index> axis) {
  const Index last = std::ssize(items.shape) - 1;
  if (last == 0)
    throw InputError(items.description() + ", so it has no axis of channels; psd takes one signal");
  const int channels = resolve_axes({axis.value_or(time_axis() == last ? last - 1 : last)}, input)[0];
  if (channels == time_axis()) {
    throw InputError(fmt::format("--axis and --channel-axis both name axis {} of {}", channels, items.name));
  }
  items.axes.insert(items.axes.begin(), channels);
  require_width(items, items.extent(0), "see --axis and --channel-axis");
}

Items Recording::in_place_of_time(const Shape& extents) const {
  Items result{items.shape, std::vector<int>(extents.size())};
  result.shape.insert(result.shape.erase(result.shape.begin() + time_axis()), extents.begin(), extents.end());
  std::iota(result.axes.begin(), result.axes.end(), time_axis());
  return result;
}

stream::Operand Recording::in_grid(int grid_axis) const {
  stream::Operand operand = items.in_grid(items.batch(), type);
  operand.axes[time_axis()] = grid_axis;
  operand.segments = {time_axis(), options.step(), options.overlap};
  // The samples after the last whole segment take no part.
  operand.shape[time_axis()] = options.samples_in(options.segments());
  return operand;
}

stream::Scale Recording::frequencies(int axis) const {
  const Index n = options.length;
  const Index first_negative = type.is_complex ? (n + 1) / 2 : n;
  // Rounded as by numpy.fft.fftfreq.
  const double spacing = 1 / (static_cast<double>(n) * (1 / options.sample_rate));
  return {"_frequency", axis,
          [=](Index k) { return static_cast<double>(k < first_negative ? k : k - n) * spacing; }};
}

stream::Scale Recording::segment_centres(int axis) const {
  return {"_time", axis,
          [step = options.step(), segment = options.segment(), rate = options.sample_rate](Index s) {
            return static_cast<double>(2 * s * step + segment) / 2 / rate;
          }};
}

check::Deviation Recording::verify(const check::Sample& item, const std::vector<int>& out_axes) const {
  const check::ItemArray& out = item.results[0];
  if (element_count(out.shape) == 0) return {};
  const auto entry = [&](Index bin, Index i, Index j) {
    Region place = whole(Shape(out.shape.size(), 1));
    const Shape coordinates{bin, i, j};
    for (std::size_t k = 0; k < out_axes.size(); ++k) place.start[out_axes[k]] = coordinates[k];
    return out.values(place)[0];
  };
  const check::ItemArray samples = items.matrix(item.inputs[0]);
  return check::check_spectra(items.axes.size() == 2 ? samples : check::transposed(samples),
                              {options, !type.is_complex, type.is_double, entry});
}

}  // namespace crunch::ops
