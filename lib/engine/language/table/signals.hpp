#pragma once

#include "engine/language/function_table.hpp"
#include "engine/ops/signals/filter.hpp"

namespace crunch::language {

/// `x` through a FIR filter, in the precision of `type`. Real taps stay real.
[[nodiscard]] Array filtered(Array x, Array taps, Type type, const ops::FilterSettings& settings);

/// An argument that must be a number, or one row that isn't empty.
[[nodiscard]] Array row_of(const Given& given, const std::string& name);

}  // namespace crunch::language
