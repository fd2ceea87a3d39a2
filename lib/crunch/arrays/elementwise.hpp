#pragma once

#include <variant>
#include <vector>

#include "crunch/arrays/any_array.hpp"
#include "crunch/arrays/functions.hpp"
#include "crunch/team/machine.hpp"
#include "crunch/team/space.hpp"

namespace crunch {

/// An array with the shape of the result, or a constant, which is rounded to the operands' type.
using ArrayOrConstant = std::variant<AnyArray, c128>;

/// Queues `to = function(operands...)`. The operands have `type`, and `to` has the function's `result_type`.
/// It may be one of the operands, but must not overlap them otherwise.
void apply_function(const ExecutionSpace& space, Function function, Type type,
                    const std::vector<ArrayOrConstant>& operands, const AnyArray& to,
                    const Machine& machine = this_machine());

/// Queues a conversion between arrays of one shape. A real `to` takes the real part.
void convert_array(const ExecutionSpace& space, const ArrayOrConstant& from, const AnyArray& to,
                   const Machine& machine = this_machine());

}  // namespace crunch
