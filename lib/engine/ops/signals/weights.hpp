#pragma once

#include "crunch/fft/lazy_window.hpp"
#include "engine/ops/operands.hpp"

namespace crunch::ops {

/// A row of real weights that the host computes, such as a window. Tables with equal `settings` are equal.
[[nodiscard]] NodePointer make_table(LazyWindow weights, Type type, std::string settings);

}  // namespace crunch::ops
