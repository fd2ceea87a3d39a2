#pragma once

#include "crunch/image/options.hpp"
#include "engine/ops/operands.hpp"

namespace crunch::ops {

/// A filter of `scipy.ndimage`, whose result has the shape `outputs`. That differs from the shape of `x` only
/// along constant edges. Slabs may cut every axis, but for one that wraps and for the channels.
/// With the `watched_line` of a script, it throws at an output that is not finite. See
/// scans/nan_searches.hpp.
[[nodiscard]] NodePointer make_neighbourhood(const Value& x, const Shape& outputs,
                                             const NeighbourhoodOptions& options,
                                             std::optional<int> watched_line = {});

/// Null unless the node is such a filter, and watches.
[[nodiscard]] const NeighbourhoodOptions* watching_neighbourhood(const graph::Node& node);

}  // namespace crunch::ops
