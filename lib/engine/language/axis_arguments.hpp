#pragma once

#include "engine/language/function_table.hpp"

namespace crunch::language {

/// Replaces each name by its axis's number, in all arguments that take axes. They are axes of the argument
/// `x`, or else of the `first`.
void number_named_axes(Given& given, const std::string& first);

}  // namespace crunch::language
