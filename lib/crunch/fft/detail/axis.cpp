#include "crunch/fft/detail/axis.hpp"

#include "crunch/fft/detail/pointwise.hpp"
#include "crunch/fft/team_real.hpp"

namespace crunch::detail {
namespace {

template <class R>
Planes<R> with_axis_last(Planes<R> array, int axis) {
  for (Shape* values : {&array.shape, &array.strides}) {
    std::rotate(values->begin() + axis, values->begin() + axis + 1, values->end());
  }
  return array;
}

/// Real lines as complex ones of half the length.
template <class R>
Planes<R> as_pairs(Planes<R> array) {
  array.im = array.re + array.strides.back();
  array.shape.back() /= 2;
  array.strides.back() *= 2;
  return array;
}

template <class R>
struct RealBinPair {
  Planar<R> access;
  RealPlan<R> real;
  R scale;

  CRUNCH_INLINE void operator()(const LinePoint& point) const {
    const int k = point.index;
    const auto input = access.source(point.line);
    const auto output = access.sink(point.line);
    const MirrorPair<R> twice =
        to_real_bins<R>({input(k), input(k == 0 ? 0 : real.half - k)}, read_only(real.roots + k));
    output(k, twice.low * (scale / 2));
    if (2 * k != real.half) output(real.half - k, twice.high * (scale / 2));
  }
};

template <class R>
struct PairedBin {
  Planar<R> access;
  RealPlan<R> real;

  CRUNCH_INLINE void operator()(const LinePoint& point) const {
    const int k = point.index;
    const auto input = access.source(point.line);
    access.sink(point.line)(k,
                            to_paired_bin<R>(k, {input(k), input(real.half - k)}, read_only(real.roots + k)));
  }
};

}  // namespace

template <class R>
AxisTransform<R>::AxisTransform(Transform transform, int axis, Index length, double scale,
                                const Machine& machine)
    : transform_(transform),
      axis_(axis),
      length_(length),
      scale_(static_cast<R>(scale)),
      machine_(machine),
      plan_(plan_fft(halved() ? length / 2 : length, sizeof(Complex<R>), machine.with_large_scratch())) {}

template <class R>
Index AxisTransform<R>::work_points(const Shape& input) const {
  Shape batch = input;
  batch[axis_] = 1;
  const bool cropped = transform_ == Transform::rfft && !halved() && plan_.method == FftMethod::four_step;
  return element_count(batch) * plan_.work_points() * (cropped ? 2 : 1);
}

template <class R>
void AxisTransform<R>::build_tables(const ExecutionSpace& space) {
  if (lines_) return;
  lines_ = make_line_transform<R>(space, plan_, machine_);
  if (halved()) roots_ = root_table<R>(space, length_, length_ / 2);
}

template <class R>
void AxisTransform<R>::run(const ExecutionSpace& space, const Planes<const R>& in, const Planes<R>& out,
                           Complex<R>* work) const {
  const Lines<R> lines{with_axis_last(in, axis_), with_axis_last(out, axis_), direction()};
  if (halved()) {
    run_halved(space, lines, work);
  } else {
    lines_->run(space, lines, work);
  }
}

/// One kernel where there is one, and else the same arithmetic with a pass of its own for the mirror pairs.
template <class R>
void AxisTransform<R>::run_halved(const ExecutionSpace& space, Lines<R> lines, Complex<R>* work) const {
  const bool forward = transform_ == Transform::rfft;
  if (forward) {
    lines.in = as_pairs(lines.in);
  } else {
    lines.out = as_pairs(lines.out);
  }
  if (is_contiguous(lines) && lines_->run_real(space, lines, roots_.data())) return;

  const Index half = length_ / 2;
  const RealPlan<R> real(static_cast<int>(half), roots_.data());
  Planes<R> paired_spectrum = lines.out;
  paired_spectrum.shape.back() = half;
  if (forward) {
    lines_->run(space, {lines.in, paired_spectrum}, work);
    const Lines<R> spectrum{lines.out.as_const(), lines.out};
    launch_elementwise("crunch::fft::to_real_bins", space, points_of(spectrum, half / 2 + 1),
                       RealBinPair<R>{{spectrum, half + 1}, real, scale_});
  } else {
    launch_elementwise("crunch::fft::to_paired_bin", space, points_of(lines, half),
                       PairedBin<R>{{lines, half + 1}, real});
    lines_->run(space, {paired_spectrum.as_const(), paired_spectrum, lines.direction}, work);
  }
}

template class AxisTransform<float>;
template class AxisTransform<double>;

}  // namespace crunch::detail
