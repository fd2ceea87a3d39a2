#pragma once

#include "engine/language/promotion.hpp"

// Elementwise arithmetic on arrays and numbers of all types.
namespace crunch::language {

/// NumPy's `astype`.
[[nodiscard]] Array converted(const Array& array, Type to);

/// The same for whatever `numpy.asarray` takes. A number stays one.
[[nodiscard]] Object converted(Builder& builder, const Object& object, Type to);

/// Booleans and integers become the builder's `made_type`, as for a transform or a factorisation.
[[nodiscard]] Array as_floating(const Array& array);

/// They become their `least_floating_type`, as for SciPy's spectra.
[[nodiscard]] Array as_least_floating(const Array& array);

/// Of numbers alone, the result is one of NumPy's scalars.
[[nodiscard]] Object apply(Builder& builder, Function function, std::vector<Object> arguments);

/// The same, where some argument is an array.
[[nodiscard]] Array apply(Function function, const std::vector<Object>& arguments);

/// A binary operator of the language, but `@`.
[[nodiscard]] Object operate(Builder& builder, const std::string& symbol, const Object& a, const Object& b);

/// One of `-`, `+` and `~`.
[[nodiscard]] Object unary(Builder& builder, const std::string& symbol, const Object& operand);

/// What the array `before` holds after an augmented assignment such as `+=`, whose operator `symbol` gave
/// `value`. It keeps its shape, and its type unless that would make `+`, `-`, `*`, `**` or `@` wrap where the
/// builder doesn't let them.
[[nodiscard]] Array stored_in_place(const Array& before, const std::string& symbol, const Array& value);

/// The least of some signed `integers`. If it is negative, the job fails with the message `refusal`, before
/// anything is computed from it.
[[nodiscard]] Array least_unless_negative(const Array& integers, const std::string& refusal);

// For the functions that are made of others. One side is an array.
[[nodiscard]] Array operator+(const Object& a, const Object& b);
[[nodiscard]] Array operator-(const Object& a, const Object& b);
[[nodiscard]] Array operator*(const Object& a, const Object& b);
[[nodiscard]] Array operator/(const Object& a, const Object& b);
[[nodiscard]] Array where(const Array& condition, const Object& a, const Object& b);
[[nodiscard]] Array logical_not(const Array& array);

}  // namespace crunch::language
