#pragma once

#include "engine/language/graph_builder.hpp"

namespace crunch::language {

/// NumPy's `rfftfreq`, or its `fftfreq`.
[[nodiscard]] Array frequencies(Builder& builder, Index length, double spacing, bool is_one_sided);

}  // namespace crunch::language
