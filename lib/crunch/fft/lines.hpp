#pragma once

#include <memory>

#include "crunch/core/strided.hpp"
#include "crunch/fft/plan.hpp"
#include "crunch/team/buffer.hpp"
#include "crunch/team/read_only.hpp"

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
};

/// Its name in version 0.1.
template <class R>
using Twist = StepTwiddles<R>;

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
  /// The member keeps its name of version 0.1, since it can't have two.
  StepTwiddles<R> twist{};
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

  /// Runs rfft, or for an inverse direction irfft, of twice the plan's length in one kernel. Both arrays are
  /// contiguous along the lines, and the real one is given as pairs. Returns false if there is no such
  /// kernel.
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
