#pragma once

// How the kernels for planes read their rows, turn to the columns, and write those.

#include "crunch/fft/detail/mapped.hpp"
#include "crunch/team/detail/instructions/read_ahead.hpp"

namespace crunch::detail {

/// What the first transform's store and the second one's load would do between them.
template <class R>
struct PlaneTurn {
  Direction<R> first;
  Direction<R> second;
  /// The StepTwiddles as `[row][bin]`, or null.
  const Complex<R>* twiddles;
  /// Where the first transform puts its bins, and so which line of the output a column is.
  Places columns;
  /// Which line of the input a row is, and its weight. It loads nothing.
  ValueInput<Complex<R>> rows;
  bool has_weights;

  /// For the points `row`, `row + span`, ... of column `bin`.
  template <int N>
  CRUNCH_INLINE void apply(Complex<R>* legs, int row, int span, int bin, int width) const {
    CRUNCH_UNROLL
    for (int leg = 0; leg < N; ++leg) legs[leg] = first.leave(legs[leg]);
    if (twiddles != nullptr) {
      const Complex<R>* const own = twiddles + (row * width + bin);
      CRUNCH_UNROLL
      for (int leg = 0; leg < N; ++leg)
        legs[leg] = legs[leg] * first.enter(read_only(own + leg * span * width));
    } else if (has_weights) {
      CRUNCH_UNROLL
      for (int leg = 0; leg < N; ++leg) {
        const unsigned place = rows.places(row + leg * span);
        legs[leg] =
            (place < rows.stored ? legs[leg] : Complex<R>{}) * weight_at(rows.window, place, rows.weighted);
      }
    }
    CRUNCH_UNROLL
    for (int leg = 0; leg < N; ++leg) legs[leg] = second.enter(legs[leg]);
  }
};

/// `Access` reads the lines of the first transform, and writes those of the second.
template <class R, class Access>
struct PlaneEnds {
  Access access;
  PlaneTurn<R> turn;
  /// From one line of a plane to the next, in the input and in the output.
  Offsets<2> line_strides;
  Batch<2> planes;
  ReadAhead ahead;

  /// A row of padding repeats the last real one, until the turn clears it.
  [[nodiscard]] CRUNCH_INLINE auto source(int plane, int row) const {
    const auto line = static_cast<int>(std::min(turn.rows.places(row), turn.rows.stored - 1));
    return [this, input = access.source({planes(plane)[0] + line * line_strides[0], 0, line})](int i)
               CRUNCH_INLINED { return turn.first.enter(input(i)); };
  }

  [[nodiscard]] CRUNCH_INLINE auto sink(int plane, int column) const {
    const auto line = static_cast<int>(turn.columns(column));
    return [this, output = access.sink({0, planes(plane)[1] + line * line_strides[1], line})](
               int k, const Complex<R>& bin) CRUNCH_INLINED { output(k, turn.second.leave(bin)); };
  }
};

}  // namespace crunch::detail
