#pragma once

#include "engine/language/graph_builder.hpp"
#include "engine/ops/indexing/interpolation.hpp"

namespace crunch::language {

/// `numpy.searchsorted` along the last axis of `sorted`, whose other axes are the first ones of the `keys`.
[[nodiscard]] Array searched(const Array& sorted, const Array& keys, bool is_right);

/// `numpy.interp` along the last axes of `x`, `places` and `values`, whose other axes broadcast. All are
/// real, and each may be longer than the memory. A row of places that doesn't rise gives NaN.
[[nodiscard]] Array interpolated(const Array& x, const Array& places, const Array& values,
                                 ops::Beyond beyond);

}  // namespace crunch::language
