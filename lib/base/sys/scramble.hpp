#pragma once

#include <cstdint>

namespace crunch::sys {

/// SplitMix64's finaliser, which turns consecutive numbers into independent bits.
[[nodiscard]] constexpr std::uint64_t scramble(std::uint64_t bits) {
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

}  // namespace crunch::sys
