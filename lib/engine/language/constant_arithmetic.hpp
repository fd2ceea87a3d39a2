#pragma once

#include "crunch/arrays/functions.hpp"
#include "engine/language/object.hpp"

// Arithmetic on numbers that are known before any data is read.
namespace crunch::language {

/// A literal as Python writes it.
[[nodiscard]] Number number_from(const std::string& text);

/// Python's binary operators, but `@`.
[[nodiscard]] Number python_operation(const std::string& symbol, const Number& a, const Number& b);

/// NumPy's function of real constants, so that its result can be a length or a rate. Nothing for those that
/// are left to a kernel.
[[nodiscard]] std::optional<Number> constant_function(Function function,
                                                      const std::vector<Object>& arguments);

}  // namespace crunch::language
