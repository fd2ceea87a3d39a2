#pragma once

// A CPU transforms one line in each element of a SIMD pack. Lines that lie along memory are moved in square
// blocks, which are transposed in registers. Lines that lie side by side are moved a pack at a time. All else
// goes value by value, through the GPU's accesses.

#include "crunch/fft/detail/mapped.hpp"
#include "crunch/team/cpu/pack.hpp"

namespace crunch::detail {

template <class R>
using PackLines = std::array<LineOffsets, Pack<R>::width>;

/// How the lines of a pack lie to each other.
enum class Neighbours {
  apart,
  /// The same point of each lies right after that of the one before.
  lines,
  /// They are combs of one line, with consecutive origins.
  combs,
};

/// `operand` is 0 for the input and 1 for the output, and `distance` the reals of a value in a plane.
template <std::size_t Width>
[[nodiscard]] Neighbours neighbours_of(const std::array<LineOffsets, Width>& lines, int operand,
                                       const LineMap& map, int distance) {
  const auto advance = [&](int offset, Index step) {
    for (std::size_t l = 1; l < Width; ++l) {
      if (lines[l][offset] != lines[l - 1][offset] + step) return false;
    }
    return true;
  };
  if (advance(operand, distance) && (map.step == 1 || advance(2, 0))) return Neighbours::lines;
  const bool are_combs = map.step > 1 && map.stride == distance && advance(operand, 0) && advance(2, 1);
  return are_combs ? Neighbours::combs : Neighbours::apart;
}

/// Calls `body(first)` for blocks that cover `count`, which is at least `size`. The last overlaps the one
/// before it.
template <class Body>
CRUNCH_INLINE void for_each_block(unsigned count, unsigned size, const Body& body) {
  for (unsigned first = 0; first < count; first += size) body(std::min(first, count - size));
}

template <class R, class ValueOf>
CRUNCH_INLINE Complex<Pack<R>> pack_of(const ValueOf& value_of) {
  Complex<R> values[Pack<R>::width];
  for (int l = 0; l < Pack<R>::width; ++l) values[l] = value_of(l);
  return load_pairs(reinterpret_cast<const R*>(values));
}

}  // namespace crunch::detail
