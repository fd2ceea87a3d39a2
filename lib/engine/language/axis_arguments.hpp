#pragma once

#include "engine/language/function_table.hpp"

namespace crunch::language {

/// Replaces each name by its axis's number, in all arguments that take axes. They are axes of the argument
/// `first`, or of `x` where a filter comes before it. The products of two arrays number theirs themselves.
void number_named_axes(Given& given, const std::string& first);

/// `axes`, with the number of each axis of `array` that it names.
[[nodiscard]] Object numbered_axes(const Array& array, Object axes);

}  // namespace crunch::language
