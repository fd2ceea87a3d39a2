#pragma once

#include "crunch/image/options.hpp"
#include "engine/ops/operands.hpp"

namespace crunch::ops {

/// A filter of `scipy.ndimage`, whose result has the shape `outputs`. That differs from the shape of `x` only
/// along constant edges. Slabs may cut every axis, but for one that wraps and for the channels.
[[nodiscard]] NodePointer make_neighbourhood(const Value& x, const Shape& outputs,
                                             const NeighbourhoodOptions& options);

}  // namespace crunch::ops
