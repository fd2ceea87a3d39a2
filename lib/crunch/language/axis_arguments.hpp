#pragma once

#include "crunch/language/functions.hpp"

namespace crunch::language {

/// Replaces each name by its axis's number, in all arguments that take axes. They are axes of the argument
/// `x`, or else of the `first`.
void number_named_axes(Given& given, const std::string& first);

/// For a call that leaves out `fs`: warns if the coordinates of its `axis` imply another rate.
void warn_of_default_rate(const Given& given, const std::string& first);

}  // namespace crunch::language
