#pragma once

#include "crunch/arrays/detail/operations.hpp"

namespace crunch::detail::arrays {

/// A loop takes a multiple of so many elements. It then needs no scalar remainder, which would be more code,
/// and might give another of two NaNs.
inline constexpr int loop_granule = 16;

/// An operation on contiguous elements. The result may be an argument of the same type.
using Loop = void (*)(const void* a, const void* b, const void* condition, void* result, int granules);

/// For the operation with this code.
[[nodiscard]] Loop loop_of(int code);

/// Null unless SLEEF computes the operation.
[[nodiscard]] Loop vector_loop_of(const Operation& operation);

}  // namespace crunch::detail::arrays
