#pragma once

#include "engine/language/graph_builder.hpp"
#include "engine/ops/signals/window.hpp"

namespace crunch::language {

/// What the first argument of `get_window` names.
[[nodiscard]] ops::NamedWindow named_window(const Object& window);

[[nodiscard]] Array window_array(Builder& builder, const ops::NamedWindow& window, Index length,
                                 bool is_periodic, Type type);

/// The argument `window` of a spectrum as an array, if it is an array or a list and so no name. Throws
/// InputError unless that is one real row.
[[nodiscard]] std::optional<Array> weights_given(Builder& builder, const Object& window);

/// Those weights for a kernel, if they are known before the job runs and it can take them.
[[nodiscard]] std::optional<ops::Window> known_window(const Array& weights);

}  // namespace crunch::language
