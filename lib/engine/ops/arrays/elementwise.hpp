#pragma once

#include <variant>

#include "crunch/arrays/functions.hpp"
#include "crunch/arrays/literal.hpp"
#include "engine/ops/operands.hpp"

namespace crunch {
class Chain;
}

namespace crunch::ops {

/// A constant is part of the node, and none of its operands. It is spelled as in `graph::Values`.
using Argument = std::variant<Value, c128>;

/// `function` of arguments that are broadcast as in NumPy. At least one is a Value. Constants and floating
/// values are taken in `type`. Booleans and integers are taken as they are, and must suit `Chain::apply`.
[[nodiscard]] NodePointer make_elementwise(Function function, const std::vector<Argument>& arguments,
                                           Type type);

/// `value` in another type, as by NumPy's `astype`.
[[nodiscard]] NodePointer make_convert(const Value& value, Type to);

/// What a node of those two kinds computes: one function or conversion, whose operands are the node's in
/// their order. Null for any other node.
[[nodiscard]] const Chain* chain_of(const graph::Node& node);

/// One of the `graph::Values` of this `type`, as a kernel takes it.
[[nodiscard]] Literal literal_of(Type type, c128 value);

}  // namespace crunch::ops
