#pragma once

#include "crunch/arrays/functions.hpp"
#include "engine/language/graph_builder.hpp"

// Which type an operation computes in. These are NumPy 2's rules, with the Builder's settings on top.
namespace crunch::language {

/// What arrays and numbers are converted to when they meet, as by NumPy's `result_type`. Python's numbers are
/// weak: `x + 1` of int16 stays int16, and `x * 0.5` of float32 stays float32. Where the builder makes single
/// precision, only an array in double gives a result in double.
[[nodiscard]] Type common_type(const Builder& builder, const std::vector<Object>& objects);

/// The least floating type that holds them, which is what `sqrt` computes in: float32 for int16, and float64
/// for int32. NumPy has float16 for bytes and booleans.
[[nodiscard]] Type least_floating_type(const Builder& builder, const std::vector<Object>& objects);

/// Of the sums, differences, products and powers of values whose common type is `type`. That is int64 for
/// narrow integers, unless the builder lets them wrap.
[[nodiscard]] Type arithmetic_type(const Builder& builder, Type type);

/// What `function` takes these arguments in. The condition of `where` is among them, and is boolean. Throws
/// InputError where NumPy has no such type.
[[nodiscard]] Type operand_type(const Builder& builder, Function function, std::vector<Object> arguments);

}  // namespace crunch::language
