#pragma once

#include "base/layout/types.hpp"
#include "crunch/arrays/functions.hpp"

namespace crunch::reference {

/// `function` of booleans or integers that have `type`. The result is right once it is wrapped to its own
/// type. A function of one operand takes `a`, and one of two `a` and `b`.
[[nodiscard]] Integer integer_function(Function function, Type type, Integer a, Integer b, Integer c);

}  // namespace crunch::reference
