#pragma once

#include "crunch/arrays/functions.hpp"
#include "engine/language/graph_builder.hpp"

// Elementwise arithmetic, with NumPy 2's promotion of types.
namespace crunch::language {

/// What arrays and numbers are converted to when they meet.
[[nodiscard]] DataType common_type(const Builder& builder, const std::vector<Object>& objects);

/// NumPy's `astype`.
[[nodiscard]] Array converted(const Array& array, DataType to);

/// Booleans and integers become doubles.
[[nodiscard]] Array as_floating(const Array& array);

[[nodiscard]] Object apply(Builder& builder, Function function, std::vector<Object> arguments);

/// The same, where some argument is an array.
[[nodiscard]] Array apply(Function function, const std::vector<Object>& arguments);

/// A binary operator of the language, but `@`.
[[nodiscard]] Object operate(Builder& builder, const std::string& symbol, const Object& a, const Object& b);

// For the functions that are made of others. One side is an array.
[[nodiscard]] Array operator+(const Object& a, const Object& b);
[[nodiscard]] Array operator-(const Object& a, const Object& b);
[[nodiscard]] Array operator*(const Object& a, const Object& b);
[[nodiscard]] Array operator/(const Object& a, const Object& b);
[[nodiscard]] Array where(const Array& condition, const Object& a, const Object& b);
[[nodiscard]] Array logical_not(const Array& truths);

}  // namespace crunch::language
