#pragma once

#include <memory>

#include "crunch/core/strided.hpp"
#include "crunch/fft/detail/plans/plan.hpp"
#include "crunch/fft/options.hpp"
#include "crunch/team/buffer.hpp"
#include "crunch/team/detail/instructions/read_only.hpp"

namespace crunch {

/// Makes an inverse or scaled transform of a plain forward one.
template <class R>
struct Direction {
  /// -1 for the inverse, which is the forward transform between two conjugations.
  R sign = 1;
  R scale = 1;

  template <class S>
  [[nodiscard]] CRUNCH_INLINE Complex<S> enter(const Complex<S>& point) const {
    return {point.re, point.im * S(sign)};
  }
  template <class S>
  [[nodiscard]] CRUNCH_INLINE Complex<S> leave(const Complex<S>& bin) const {
    return {bin.re * S(scale), bin.im * S(scale * sign)};
  }
};

/// The twiddles between the two passes of a four-step transform: w^(bin * column), for the line's root w.
/// With column = 8 c + f, that is w^(bin * f) * w^(bin * 8 c). So two small tables hold them all, and
/// neighbouring columns read neighbouring entries of the first.
template <class R>
struct StepTwiddles {
  static constexpr int fine_columns = 8;

  /// `[bins][fine_columns]` and `[columns / fine_columns][bins]`.
  const Complex<R>* fine = nullptr;
  const Complex<R>* coarse = nullptr;
  int bins = 0;

  CRUNCH_INLINE Complex<R> operator()(int bin, unsigned column) const {
    return read_only(fine + column % fine_columns + bin * fine_columns) *
           read_only(coarse + column / fine_columns * bins + bin);
  }

  /// For a bin that has left a Direction of this sign.
  [[nodiscard]] CRUNCH_INLINE Complex<R> signed_by(R sign, int bin, unsigned column) const {
    const Complex<R> factor = (*this)(bin, column);
    return {factor.re, factor.im * sign};
  }
};

/// Where a line's points lie in memory, if not simply in order: point i is at the place
/// `(i + rotation) % length`.
struct LineMap {
  /// Zero for no map. The points past it are the other half of a Hermitian spectrum.
  Index length = 0;
  Index rotation = 0;
  /// An input has this many values, and zeros after them.
  Index stored = 0;
  /// From one place to the next, in reals.
  Index stride = 0;
  /// The points of an input are pairs of real values, which `stored` and the window count one by one.
  bool paired = false;
  /// The length of the transform, if the input is half of its spectrum.
  Index mirror = 0;
  /// Above 1, the line is a comb within the mapped one: its point i is the point `origin + i * step` there.
  Index step = 1;
};

/// A batch of transforms along the last axis of two arrays, which are the same or don't overlap.
///
/// A missing imaginary plane is read as zero, and not written. If `in` is shorter than the transform, it
/// is half of a Hermitian spectrum; if `out` is, the other bins are dropped.
template <class R>
struct Lines {
  Planes<const R> in;
  Planes<R> out;
  Direction<R> direction{};
  /// If they have tables, each bin is multiplied by one. The column is the coordinate on the last batch axis.
  StepTwiddles<R> twiddles{};
  /// A map overrides the last extent and stride of its array.
  LineMap in_map{};
  LineMap out_map{};
  /// A weight for each value of an input line, or null.
  const R* window = nullptr;
  /// Unless it is `all`, `out` is real.
  Keep keep = Keep::all;
  /// For a map with a step: the strides that give a line's origin from its coordinates in the batch.
  Shape origins{};

  [[nodiscard]] bool is_plain() const {
    return in_map.length == 0 && out_map.length == 0 && window == nullptr && keep == Keep::all;
  }
};

/// Runs an FftPlan, and owns its tables.
template <class R>
class LineTransform {
 public:
  LineTransform() = default;
  LineTransform(const LineTransform&) = delete;
  LineTransform& operator=(const LineTransform&) = delete;
  virtual ~LineTransform() = default;

  /// `work` holds the plan's `work_points` for each line.
  virtual void run(const ExecutionSpace& space, const Lines<R>& lines, Complex<R>* work) const = 0;

  /// Runs rfft, or for an inverse direction irfft, of twice the plan's length in one kernel. The real array
  /// is given as pairs. Returns false, and does nothing, if there is no such kernel for these lines.
  virtual bool run_real(const ExecutionSpace& /*space*/, const Lines<R>& /*lines*/,
                        const Complex<R>* /*roots*/) const {
    return false;
  }
};

template <class R>
using LineTransformPointer = std::unique_ptr<const LineTransform<R>>;

template <class R>
[[nodiscard]] LineTransformPointer<R> make_line_transform(const ExecutionSpace& space, const FftPlan& plan,
                                                          const Machine& machine);

}  // namespace crunch
