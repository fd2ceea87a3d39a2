#pragma once

#include "engine/language/object.hpp"

// Arithmetic on numbers that are known before any data is read.
namespace crunch::language {

/// A literal as Python writes it.
[[nodiscard]] Number number_from(const std::string& text);

/// Python's binary operators on its own numbers, but `@`. Its integers have 128 bits here.
[[nodiscard]] Number python_operation(const std::string& symbol, const Number& a, const Number& b);

/// The same for `-`, `+` and `~`.
[[nodiscard]] Number python_unary(const std::string& symbol, const Number& number);

/// One of NumPy's scalars, as `numpy.int16(number)` makes it. Another such scalar wraps into an integer type.
/// For one of Python's numbers that is out of its range, this throws InputError.
[[nodiscard]] Number as_scalar(const Number& number, Type type);

/// The same, with the type that `numpy.asarray` gives it.
[[nodiscard]] Number as_scalar(const Number& number);

}  // namespace crunch::language
