#pragma once

#include "engine/ops/arrays/shapes.hpp"

namespace crunch::ops {

/// Null unless `make_view` made the node.
[[nodiscard]] const View* view_of(const graph::Node& node);

}  // namespace crunch::ops
