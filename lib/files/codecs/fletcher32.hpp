#pragma once

#include "files/codecs/filter.hpp"

namespace crunch::h5 {

inline constexpr Index checksum_bytes = 4;

/// `in` without the checksum at its end. Throws DamagedChunk if that is wrong.
[[nodiscard]] ByteView without_checksum(ByteView in);

}  // namespace crunch::h5
