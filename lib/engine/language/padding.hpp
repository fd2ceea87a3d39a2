#pragma once

#include "engine/language/function_table.hpp"

namespace crunch::language {

/// `numpy.pad`, with all its modes but that of a function.
[[nodiscard]] Object pad_array(const Given& given);

}  // namespace crunch::language
