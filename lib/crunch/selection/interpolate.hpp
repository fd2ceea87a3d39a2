#pragma once

#include <optional>

#include "crunch/core/scalar.hpp"
#include "crunch/team/space.hpp"

namespace crunch {

/// The line through `count` points, at least one, whose `places` rise. Beyond its ends it has the values
/// `left` and `right`, or else those of its ends.
struct Polyline {
  const double* places;
  const double* values;
  Index count;
  std::optional<double> left{};
  std::optional<double> right{};
};

/// Queues `numpy.interp`: the values of `line` at `count` places `x`, into `out`.
void interpolate(const ExecutionSpace& space, const Polyline& line, const double* x, double* out,
                 Index count);

}  // namespace crunch
