#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "base/layout/region.hpp"
#include "base/layout/unpacking.hpp"
#include "base/progress/census.hpp"
#include "crunch/core/outcome.hpp"
#include "engine/stream/device.hpp"

// What the device does to a slab before and after the kernel of an operation.
namespace crunch::stream {

/// The elements of a slab's part that an earlier slab had too. Along up to four axes, they are those whose
/// number modulo `period` lies outside [first, end).
struct Repeated {
  struct Stretch {
    Index first = 0;
    Index end = 1;
    Index period = 1;
  };

  std::array<Stretch, 4> fresh{};
};

/// Converts `count` stored elements to reals of `type`'s precision, each `stride` reals after the one
/// before. Returns the number of gaps among those that are not `repeated`.
Index widen(const Queue& queue, const Unpacking& unpacking, const std::byte* in, Index count, Type type,
            std::byte* out, Index stride, Repeated repeated);

/// Copies `count` booleans or integers, which are stored in their `type`. A boolean becomes 0 or 1. Returns
/// the number of gaps as `widen` does, though they keep their values.
Index take_exactly(const Queue& queue, const Unpacking& unpacking, const std::byte* in, Index count,
                   Type type, std::byte* out, Repeated repeated);

void set_to_zero(const Queue& queue, std::byte* data, Index bytes);

/// Copies the `part` of a dense array of this `shape` into a dense one.
void copy_part(const Queue& queue, Type type, std::byte* in, const Shape& shape, const Region& part,
               std::byte* out);

/// Copies a dense array into the `part` of a dense one of this `shape`.
void paste_part(const Queue& queue, Type type, std::byte* in, const Shape& shape, const Region& part,
                std::byte* out);

/// Writes all the real parts of `count` complex elements, then all their imaginary parts.
void split_parts(const Queue& queue, Type type, const std::byte* in, Index count, std::byte* out);

[[nodiscard]] Census take_census(const Queue& queue, Type type, const std::byte* data, Index count);

/// Waits for the queue, and says whether each of the `outcomes` on the device is `done`.
[[nodiscard]] bool are_all_done(const Queue& queue, const Outcome* outcomes, Index count);

/// Queues a copy of the scattered `words` into the dense array `out`.
void gather_words(const Queue& queue, std::span<const std::uint32_t* const> words, std::uint32_t* out);

}  // namespace crunch::stream
