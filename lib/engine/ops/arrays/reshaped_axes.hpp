#pragma once

#include "base/axes/axis.hpp"

namespace crunch::ops {

/// The axes of an array that has `axes`, isn't empty, and is given this `shape`. An axis that merges several
/// has no name, but remembers them. So (time, lat, lon) may become (time, lat * lon), and then get its names
/// and coordinates back.
[[nodiscard]] Axes reshaped_axes(const Axes& axes, const Shape& shape);

}  // namespace crunch::ops
