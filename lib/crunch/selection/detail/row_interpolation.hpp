#pragma once

#include "crunch/core/strided.hpp"
#include "crunch/selection/interpolate.hpp"

namespace crunch::detail {

/// `numpy.interp` of many rows. The arrays have the same batch shape, and may be broadcast along it. Their
/// last axes are dense.
struct RowInterpolation {
  /// `[..., keys]`, as `out` is.
  Strided<const double> x;
  /// Laid out as `x`: how many places of its row are not above each. If it is null, they are searched.
  const Index* above;
  /// `[..., points]`. The values are f32 or f64.
  Strided<const double> places;
  Strided<const void> values;
  bool has_double_values;
  std::optional<double> left;
  std::optional<double> right;
  Strided<double> out;
};

void interpolate_rows(const ExecutionSpace& space, const RowInterpolation& rows);

}  // namespace crunch::detail
