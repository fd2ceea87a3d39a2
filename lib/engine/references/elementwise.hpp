#pragma once

#include "crunch/arrays/functions.hpp"
#include "crunch/arrays/reduce_plan.hpp"
#include "engine/references/sample.hpp"

// Elementwise functions and reductions, by the standard library in long double.
namespace crunch::reference {

/// What `value` becomes in `type`.
[[nodiscard]] c128 rounded_to(Type type, c128 value);

/// `function` of operands that have `type`, rounded to the type of its result.
[[nodiscard]] c128 exact_function(Function function, Type type, const Values& operands);

[[nodiscard]] Deviation check_function(Function function, Type type, const Values& operands, c128 actual);

[[nodiscard]] Deviation check_conversion(Type to, c128 operand, c128 actual);

/// `terms` has the length 1 along all axes but `axis`.
[[nodiscard]] Deviation check_reduction(const ReduceOptions& options, const ItemArray& terms, int axis,
                                        c128 actual);

}  // namespace crunch::reference
