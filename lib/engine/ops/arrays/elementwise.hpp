#pragma once

#include <variant>

#include "crunch/arrays/functions.hpp"
#include "engine/ops/operands.hpp"

namespace crunch::ops {

/// A constant is part of the node, and none of its operands.
using Argument = std::variant<Value, c128>;

/// `function` of arguments that are broadcast as in NumPy. At least one is a Value. All are taken in `type`.
[[nodiscard]] NodePointer make_elementwise(Function function, const std::vector<Argument>& arguments,
                                           Type type);

/// `value` in another type. A real one takes the real part.
[[nodiscard]] NodePointer make_convert(const Value& value, Type to);

}  // namespace crunch::ops
