#pragma once

#include <bit>
#include <cstdint>
#include <stdexcept>

#include "crunch/core/packet.hpp"
#include "crunch/core/scalar.hpp"

namespace crunch::detail {

/// An element that is only moved, whatever its type.
template <int Bytes>
using Word = Packet<std::conditional_t<Bytes == 1, std::uint8_t,
                                       std::conditional_t<Bytes == 2, std::uint16_t, std::uint32_t>>,
                    Bytes <= 4 ? 1 : Bytes / 4>;

/// The bytes of the widest Word that is aligned at all multiples of `sizes` from `start`.
[[nodiscard]] inline Index widest_word(const void* start, Index sizes) {
  return Index{1} << std::countr_zero(reinterpret_cast<std::uintptr_t>(start) | sizes | 16);
}

/// Calls `f` with a Word of so many `bytes`.
template <class F>
void with_word(Index bytes, const F& f) {
  if (bytes == 1) return f(Word<1>{});
  if (bytes == 2) return f(Word<2>{});
  if (bytes == 4) return f(Word<4>{});
  if (bytes == 8) return f(Word<8>{});
  if (bytes == 16) return f(Word<16>{});
  throw std::invalid_argument("an element has 1, 2, 4, 8 or 16 bytes");
}

}  // namespace crunch::detail
