#pragma once

#include "engine/ops/operands.hpp"

namespace crunch::ops {

/// Passes on one int64, the least of the powers to which integers are raised. If that is negative, the
/// results would not be integers, and its kernel throws an InputError with the message `refusal`.
[[nodiscard]] NodePointer make_least_exponent(std::string refusal);

}  // namespace crunch::ops
