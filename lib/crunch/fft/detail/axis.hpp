#pragma once

#include "crunch/fft/lines.hpp"
#include "crunch/fft/options.hpp"

namespace crunch::detail {

/// One of the four transforms along one axis of an array.
template <class R>
class AxisTransform {
 public:
  AxisTransform(Transform transform, int axis, Index length, double scale, const Machine& machine);

  [[nodiscard]] Index table_points() const { return plan_.table_points() + (halved() ? length_ / 2 : 0); }
  [[nodiscard]] Index work_points(const Shape& input) const;
  [[nodiscard]] std::string describe() const { return (halved() ? "half-length " : "") + plan_.describe(); }

  [[nodiscard]] Direction<R> direction() const {
    return {transform_ == Transform::ifft || transform_ == Transform::irfft ? R{-1} : R{1}, scale_};
  }

  void build_tables(const ExecutionSpace& space);
  void run(const ExecutionSpace& space, const Planes<const R>& in, const Planes<R>& out,
           Complex<R>* work) const;

 private:
  [[nodiscard]] bool real() const { return transform_ == Transform::rfft || transform_ == Transform::irfft; }
  /// A real line of even length is transformed as half as many complex points.
  [[nodiscard]] bool halved() const { return real() && length_ % 2 == 0; }

  void run_halved(const ExecutionSpace& space, Lines<R> lines, Complex<R>* work) const;

  Transform transform_;
  int axis_;
  Index length_;
  R scale_;
  Machine machine_;
  FftPlan plan_;
  LineTransformPointer<R> lines_;
  Buffer<Complex<R>> roots_;
};

}  // namespace crunch::detail
