#pragma once

#include "crunch/core/region.hpp"
#include "crunch/core/unpacking.hpp"
#include "crunch/stream/device.hpp"

// What the device does to a slab before and after the kernel of an operation.
namespace crunch::stream {

/// The first `count` of every `period` elements.
struct Repeated {
  Index count = 0;
  Index period = 1;
};

/// Converts `count` stored elements to reals of `type`'s precision, each `stride` reals after the one
/// before. Returns the number of gaps among those that are not `repeated`.
Index widen(const Queue& queue, const Unpacking& unpacking, const std::byte* in, Index count, Type type,
            std::byte* out, Index stride, Repeated repeated);

void set_to_zero(const Queue& queue, std::byte* data, Index bytes);

/// Copies the `part` of a dense array of this `shape` into a dense one.
void copy_part(const Queue& queue, Type type, std::byte* in, const Shape& shape, const Region& part,
               std::byte* out);

/// Writes all the real parts of `count` complex elements, then all their imaginary parts.
void split_parts(const Queue& queue, Type type, const std::byte* in, Index count, std::byte* out);

/// Counts of elements. A complex one is non-finite if either part is, and zero if both are.
struct Census {
  Index non_finite = 0;
  Index zero = 0;
  /// Not zero, but with all parts below the least normal number.
  Index subnormal = 0;
};

[[nodiscard]] Census take_census(const Queue& queue, Type type, const std::byte* data, Index count);

/// Among every `stride`-th of `count` elements, those that are not zero but below `bound` in all parts.
[[nodiscard]] Index count_small(const Queue& queue, Type type, const std::byte* data, Index count,
                                Index stride, double bound);

}  // namespace crunch::stream
