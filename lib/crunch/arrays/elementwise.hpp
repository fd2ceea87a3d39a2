#pragma once

#include <variant>
#include <vector>

#include "crunch/arrays/any_array.hpp"
#include "crunch/arrays/chain.hpp"
#include "crunch/team/machine.hpp"
#include "crunch/team/space.hpp"

namespace crunch {

/// Queues `to = chain(operands...)`. The operands have the chain's types and the shape of `to`, with any
/// strides. `to` has its `result_type()`. It may be one of the operands, but must not overlap them otherwise.
void apply_chain(const ExecutionSpace& space, const Chain& chain, const std::vector<AnyArray>& operands,
                 const AnyArray& to, const Machine& machine = this_machine());

/// An array with the shape of the result, or a constant, which is converted to the operands' type.
using ArrayOrConstant = std::variant<AnyArray, Literal>;

/// Queues `to = function(operands...)`. The operands have `type`, and `to` has the function's `result_type`
/// or `value_type`. It may be one of the operands, but must not overlap them otherwise.
void apply_function(const ExecutionSpace& space, Function function, Type type,
                    const std::vector<ArrayOrConstant>& operands, const AnyArray& to,
                    const Machine& machine = this_machine());

/// Queues a conversion between arrays of one shape and any types, as `Chain::convert` describes it.
void convert_array(const ExecutionSpace& space, const ArrayOrConstant& from, const AnyArray& to,
                   const Machine& machine = this_machine());

}  // namespace crunch
