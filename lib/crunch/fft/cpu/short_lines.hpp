#pragma once

#include "crunch/fft/detail/lines.hpp"

namespace crunch::detail {

/// Contiguous lines, `distances` reals apart in the input and in the output.
template <class R>
struct ShortLines {
  const R* in;
  R* out;
  std::array<Index, 2> distances;
  Direction<R> direction;
};

/// Whether a line is one butterfly, and fills a SIMD pack.
template <class R>
[[nodiscard]] bool is_short_line(Index length);

/// Transforms so many packs of such lines in registers, to the bits of the CPU's general kernel.
template <class R>
void transform_short_lines(int length, const ShortLines<R>& lines, int packs);

}  // namespace crunch::detail
