#pragma once

#include "crunch/spectral/options.hpp"
#include "engine/ops/signals/window.hpp"
#include "engine/references/signals/direct_spectra.hpp"

namespace crunch::ops {

/// What the user asks of psd, spectrogram and csd. What is left out gets SciPy's default.
struct SpectraSettings {
  Index axis = -1;
  std::optional<Index> channel_axis{};
  std::optional<Index> segment{};
  std::optional<Index> overlap{};
  std::optional<Index> length{};
  Window window{"hann"};
  double sample_rate = 1;
  Detrend detrend = Detrend::constant;
  PowerScale scale = PowerScale::density;
  /// The unit of time that the sample rate counts in, such as "days", or "samples" if no rate is known. It
  /// may be empty.
  std::string time_unit{};
};

/// The input of a spectrum, cut into segments along its time axis.
struct Recording {
  /// Throws InputError unless the options suit the input and each other.
  Recording(const Value& x, const SpectraSettings& settings, const Messages& messages);

  [[nodiscard]] int time_axis() const { return items.axes.back(); }
  [[nodiscard]] Index bins() const { return options.bins(type.is_complex); }
  [[nodiscard]] std::string settings() const;

  /// Makes each item an array of channels, which lie along `axis`, or else the last that isn't time.
  void take_channels(std::optional<Index> axis, const Messages& messages);

  /// The input's shape, with `extents` in place of the time axis.
  [[nodiscard]] Items in_place_of_time(const Shape& extents) const;

  /// With its segments along `grid_axis`, and its batch axes along the first of the grid.
  [[nodiscard]] graph::Binding in_grid(int grid_axis) const;

  /// For an axis of the result.
  [[nodiscard]] graph::Scale frequencies(int axis) const;
  [[nodiscard]] graph::Scale segment_centres(int axis) const;

  /// For `Node::verify`, of an item's `[bins]` or `[bins, channels, channels]`, which lie along `out_axes`.
  [[nodiscard]] reference::Deviation verify(const graph::Sample& item,
                                            const std::vector<int>& out_axes) const;

  /// The same for the bins of one segment.
  [[nodiscard]] reference::Deviation verify_bins(const graph::Sample& item) const;

  /// `[samples]` or `[channels, samples]`.
  Items items;
  Type type;
  SpectralOptions options;
  std::string window;
  std::string time_unit;
};

}  // namespace crunch::ops
