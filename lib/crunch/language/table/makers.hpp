#pragma once

#include "crunch/language/builder.hpp"
#include "crunch/ops/window.hpp"

// The makers that the spectra need too.
namespace crunch::language {

/// NumPy's `rfftfreq`, or its `fftfreq`.
[[nodiscard]] Array frequencies(Builder& builder, Index length, double spacing, bool is_one_sided);

[[nodiscard]] ops::Window named_window(const Object& name);

}  // namespace crunch::language
