#pragma once

#include "engine/ops/operands.hpp"

namespace crunch::ops {

/// Passes on one int64. If that is negative, its kernel throws an InputError with the message `refusal`.
[[nodiscard]] NodePointer make_sign_check(std::string refusal);

}  // namespace crunch::ops
