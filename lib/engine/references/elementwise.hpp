#pragma once

#include "crunch/arrays/chain.hpp"
#include "crunch/arrays/reduce_plan.hpp"
#include "engine/references/sample.hpp"

// Elementwise functions and reductions, by the standard library in long double, or in integers of 128 bits.
namespace crunch::reference {

struct Precision {
  double epsilon;
  double least_normal;
  double largest;
};

/// Of a floating type.
[[nodiscard]] Precision precision_of(Type type);

/// Allows so many `epsilons` of `magnitude`. Below the least normal number, errors are absolute.
[[nodiscard]] Deviation deviation_of(Type type, double epsilons, long double magnitude, c128 actual,
                                     c128 exact);

/// A value that involves no rounding must be the very same, also where it isn't finite.
[[nodiscard]] Deviation difference_of(c128 actual, c128 exact);

/// What `value` becomes in `type`. For an integer or boolean type it is an integer, and wraps.
[[nodiscard]] c128 rounded_to(Type type, c128 value);

/// `function` of operands that have `type`, rounded to the type of its result.
[[nodiscard]] c128 exact_function(Function function, Type type, const Values& operands);

[[nodiscard]] Deviation check_function(Function function, Type type, const Values& operands, c128 actual);

[[nodiscard]] c128 value_of_constant(const Chain::Step& step);

/// Of a step of `chain` that is no operand, from the values of its arguments.
[[nodiscard]] c128 value_of_step(const Chain& chain, const Chain::Step& step, const Values& arguments);

/// Of a function or a conversion.
[[nodiscard]] Deviation check_step(const Chain& chain, const Chain::Step& step, const Values& arguments,
                                   c128 actual);

/// `terms` has the length 1 along all axes but `axis`.
[[nodiscard]] Deviation check_reduction(const ReduceOptions& options, const ItemArray& terms, int axis,
                                        c128 actual);

}  // namespace crunch::reference
