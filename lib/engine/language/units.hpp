#pragma once

#include "crunch/arrays/functions.hpp"
#include "engine/language/object.hpp"

// Which operations keep the units of their operands. No units are ever converted or multiplied.
namespace crunch::language {

/// Whether they count from an epoch, as "days since 2000-01-01" does.
[[nodiscard]] bool is_date(const std::string& units);

/// Of a distance between two values: "days" for such a date.
[[nodiscard]] std::string units_of_span(const std::string& units);

/// Of an elementwise function's result. Throws InputError if it adds, compares or chooses between arrays
/// whose units differ.
[[nodiscard]] std::string units_of(Function function, const std::vector<Object>& arguments);

/// Of `parts` that are joined along `axis`. Different quantities may lie side by side, but it throws
/// InputError if they would continue one another along an axis that they all call the same.
[[nodiscard]] std::string units_of_parts(const std::vector<Array>& parts, int axis);

/// A date's are left out, since it would be misread without its calendar.
[[nodiscard]] std::string units_to_write(const Array& result);

}  // namespace crunch::language
