#pragma once

#include "crunch/fft/detail/lines.hpp"
#include "crunch/fft/detail/plans/steps.hpp"

namespace crunch::detail {

/// Runs an AxisStep.
template <class R>
class AxisTransform {
 public:
  AxisTransform(AxisStep step, const Machine& machine);

  [[nodiscard]] const AxisStep& step() const { return step_; }
  [[nodiscard]] const FftPlan& plan() const { return plan_; }
  [[nodiscard]] Index table_points() const;
  [[nodiscard]] Index work_points(const Shape& input) const;
  [[nodiscard]] std::string describe() const { return (halved() ? "half-length " : "") + plan_.describe(); }

  /// Whether a real line's first bin, and the middle one of an even length, get an imaginary part of +0.
  [[nodiscard]] bool keeps_real_bins_real() const;

  void build_tables(const ExecutionSpace& space);

  /// `in` has only the stored values. `window` is for the whole axis; null stands for the step's own.
  [[nodiscard]] Lines<R> lines(const Planes<const R>& in, const Planes<R>& out, const R* window) const;

  void run(const ExecutionSpace& space, const Lines<R>& lines, Complex<R>* work) const;

 private:
  /// A real line of even length is transformed as half as many complex points, if its pairs stay together.
  [[nodiscard]] bool halved() const {
    if (step_.length % 2 != 0) return false;
    if (step_.transform == Transform::rfft) return step_.in_rotation == 0;
    return step_.transform == Transform::irfft && step_.out_rotation == 0 && step_.keep == Keep::all;
  }

  /// Whether a line's output can't hold what is on its way there.
  [[nodiscard]] bool waits_in_work() const {
    return step_.in_rotation != 0 || step_.out_rotation != 0 || step_.keep != Keep::all;
  }

  void run_halved_forward(const ExecutionSpace& space, Lines<R> lines, Complex<R>* work) const;
  void run_halved_inverse(const ExecutionSpace& space, Lines<R> lines, Complex<R>* work) const;

  AxisStep step_;
  Machine machine_;
  FftPlan plan_;
  LineTransformPointer<R> lines_;
  Buffer<Complex<R>> roots_;
  Buffer<R> window_;
};

}  // namespace crunch::detail
