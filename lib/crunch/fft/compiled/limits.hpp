#pragma once

namespace crunch::detail::compiled {

/// The largest butterfly that a lane of a compiled kernel can hold in its registers. Several lanes share a
/// larger prime, which only the last pass can do.
constexpr int max_held_radix(int point_bytes) { return point_bytes == 8 ? 53 : 41; }

}  // namespace crunch::detail::compiled
