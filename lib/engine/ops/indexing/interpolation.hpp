#pragma once

#include "engine/ops/operands.hpp"

namespace crunch::ops {

/// What `numpy.interp` gives before the first place and after the last, if not the values there.
struct Beyond {
  std::optional<double> left{};
  std::optional<double> right{};
};

/// `numpy.interp` along the last axes, while the others broadcast. `x` and `places` are f64, and `values` f32
/// or f64. The second of its four operands is what `searchsorted(places, x, 'right')` gives.
[[nodiscard]] NodePointer make_interpolation(const Value& x, const Value& places, const Value& values,
                                             Beyond beyond);

}  // namespace crunch::ops
