#pragma once

#include "crunch/arrays/compiled/recipe.hpp"
#include "crunch/arrays/compiled/stencil_text.hpp"

namespace crunch::detail::arrays {

inline constexpr const char* compiled_kernel_name = "crunch_compiled_chain";

/// A module of PTX with one kernel, which takes the Arguments.
[[nodiscard]] std::string kernel_text(const Recipe& recipe, const StencilText& stencils);

}  // namespace crunch::detail::arrays
