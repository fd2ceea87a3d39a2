#pragma once

#include "crunch/cosine/detail/column_plan.hpp"
#include "crunch/team/detail/instructions/read_only.hpp"
#include "crunch/team/lanes.hpp"

namespace crunch::detail {

/// Moves `address` on. The compiler would otherwise add up the index, and then spend two more instructions on
/// each address.
template <class T>
CRUNCH_INLINE void advance(T*& address, Index step) {
  address += step;
#ifdef __CUDA_ARCH__
  asm("" : "+l"(address));
#endif
}

/// As `twiddle`, but it loads each power. Multiplying some of them out would be less accurate than SciPy.
template <class R, int Radix>
CRUNCH_INLINE void apply_twiddles(Complex<R> (&legs)[Radix], const Complex<R>* table, int pitch) {
  CRUNCH_UNROLL
  for (int leg = 1; leg < Radix; ++leg) legs[leg] = legs[leg] * read_only(table + (leg - 1) * pitch);
}

template <class R>
struct ColumnPlan : ColumnShape {
  const Complex<R>* pass_twiddles;
  const Complex<R>* join_twiddles;
  const JoinRows* join_rows;
  R first_scale;
  bool is_sine;
  /// Whether each even sample and the next are an aligned pair.
  bool has_pairs;
};

/// The lines of one team, in global memory or staged, and their points in scratch.
template <class R>
struct TeamLines {
  const ColumnPlan<R>& plan;
  const R* in;
  R* out;
  int first;
  int count;
  /// The lines that lie side by side, and the reals from each to the next that doesn't lie beside it.
  Divisor inner;
  int pitch;
  Complex<R>* held;

  [[nodiscard]] CRUNCH_INLINE Index start(int line) const {
    const Division place = inner.divide(first + line);
    return Index{place.quotient * inner.value()} * pitch + place.remainder;
  }

  [[nodiscard]] CRUNCH_INLINE Complex<R>* points(int line) const { return held + line * plan.line_step; }

  /// Calls `body(line, item)` for the team's `index`-th item, in the order of memory. Each line has `items`.
  template <class Body>
  CRUNCH_INLINE void locate(int index, const Divisor& items, const Body& body) const {
    const Division neighbour = plan.neighbours.divide(index);
    const auto [group, item] = items.divide(neighbour.quotient);
    const int line = group * plan.side_by_side + neighbour.remainder;
    if (line < count) body(line, +item);
  }

  template <class Body>
  CRUNCH_INLINE void for_each_item(const Worker& lane, const Divisor& items, const Body& body) const {
    for_each_index(lane, plan.lines * items.value(), [&](int i) CRUNCH_INLINED { locate(i, items, body); });
  }
};

}  // namespace crunch::detail
