#pragma once

#include <optional>
#include <vector>

#include "crunch/core/shape.hpp"
#include "files/hdf5/handle.hpp"

// How two formats that are not netCDF turn stored numbers into their unit: NWB, for neurophysiology, and
// ODIM, for weather radar.
namespace crunch::h5 {

/// A value is `stored * scale * channel_scales[channel] + offset`.
struct Calibration {
  double scale = 1;
  double offset = 0;
  /// Empty if all channels have the same.
  std::vector<double> channel_scales{};
  int channel_axis = 0;
  /// The stored numbers that mean that nothing was measured.
  std::vector<long double> gaps{};
};

/// Nothing for a dataset of another format. Throws InputError if its attributes can't be applied.
[[nodiscard]] std::optional<Calibration> calibration_of(Id dataset);

}  // namespace crunch::h5
