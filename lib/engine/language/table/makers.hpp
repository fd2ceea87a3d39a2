#pragma once

#include "engine/language/graph_builder.hpp"
#include "engine/ops/signals/window.hpp"

// The makers that the spectra need too.
namespace crunch::language {

/// NumPy's `rfftfreq`, or its `fftfreq`.
[[nodiscard]] Array frequencies(Builder& builder, Index length, double spacing, bool is_one_sided);

/// What the first argument of `get_window` names.
[[nodiscard]] ops::NamedWindow named_window(const Object& window);

[[nodiscard]] Array window_array(Builder& builder, const ops::NamedWindow& window, Index length,
                                 bool is_periodic, Type type);

}  // namespace crunch::language
