#include "crunch/fft/detail/axis.hpp"

#include <bit>

#include "crunch/fft/detail/pointwise.hpp"
#include "crunch/fft/detail/team/real.hpp"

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
Planes<R> as_pairs(Planes<R> array, Index half) {
  array.im = array.re + array.strides.back();
  array.shape.back() = half;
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
        to_real_bins<R>(k, {input(k), input(k == 0 ? 0 : real.half - k)}, read_only(real.roots + k));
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

bool uses_chirp(const FftPlan& plan) {
  return plan.method == FftMethod::bluestein || plan.method == FftMethod::long_bluestein ||
         std::ranges::any_of(plan.parts, uses_chirp);
}

}  // namespace

template <class R>
AxisTransform<R>::AxisTransform(AxisStep step, const Machine& machine)
    : step_(std::move(step)),
      machine_(machine),
      plan_(plan_fft(halved() ? step_.length / 2 : step_.length, sizeof(Complex<R>),
                     machine.with_large_scratch())) {}

template <class R>
Index AxisTransform<R>::table_points() const {
  return plan_.table_points() + (halved() ? plan_.length : 0) + ceil_div(step_.window.length, 2);
}

template <class R>
Index AxisTransform<R>::work_points(const Shape& input) const {
  Shape batch = input;
  batch[step_.axis] = 1;
  return element_count(batch) * (plan_.work_points() + (halved() && waits_in_work() ? plan_.length : 0));
}

/// Without a chirp, the first bin is a plain sum. In a power of two, the middle bin meets no twiddle either.
template <class R>
bool AxisTransform<R>::keeps_real_bins_real() const {
  if (halved() || std::has_single_bit(static_cast<std::uint64_t>(step_.length))) return true;
  return step_.length % 2 != 0 && !uses_chirp(plan_);
}

template <class R>
void AxisTransform<R>::build_tables(const ExecutionSpace& space) {
  if (lines_) return;
  lines_ = make_line_transform<R>(space, plan_, machine_);
  if (halved()) roots_ = root_table<R>(space, step_.length, plan_.length);
  if (step_.window.length > 0) window_ = window_table<R>(space, step_.window, step_.window.length);
}

template <class R>
Lines<R> AxisTransform<R>::lines(const Planes<const R>& in, const Planes<R>& out, const R* window) const {
  const bool forward = step_.transform == Transform::fft || step_.transform == Transform::rfft;
  Lines<R> lines{.in = with_axis_last(in, step_.axis),
                 .out = with_axis_last(out, step_.axis),
                 .direction = {forward ? R{1} : R{-1}, static_cast<R>(step_.scale)},
                 .keep = step_.keep};
  if (window == nullptr) window = window_.data();
  if (window != nullptr) lines.window = window + step_.first;
  const bool is_mirrored = step_.transform == Transform::irfft && !halved();
  if (step_.stored != step_.in_length() || step_.in_rotation != 0 || is_mirrored) {
    lines.in_map = LineMap{.length = step_.in_length(),
                           .rotation = step_.in_rotation,
                           .stored = step_.stored,
                           .stride = lines.in.strides.back(),
                           .mirror = is_mirrored ? step_.length : 0};
  }
  if (step_.out_rotation != 0) {
    lines.out_map = LineMap{
        .length = step_.out_length(), .rotation = step_.out_rotation, .stride = lines.out.strides.back()};
  }
  return lines;
}

template <class R>
void AxisTransform<R>::run(const ExecutionSpace& space, const Lines<R>& lines, Complex<R>* work) const {
  if (!halved()) {
    lines_->run(space, lines, work);
  } else if (step_.transform == Transform::rfft) {
    run_halved_forward(space, lines, work);
  } else {
    run_halved_inverse(space, lines, work);
  }
}

/// One kernel where there is one, and else the same arithmetic with a pass of its own for the mirror pairs.
template <class R>
void AxisTransform<R>::run_halved_forward(const ExecutionSpace& space, Lines<R> lines,
                                          Complex<R>* work) const {
  const Index half = plan_.length;
  lines.in = as_pairs(lines.in, half);
  if (lines.in_map.length > 0 || lines.window != nullptr) {
    lines.in_map =
        LineMap{.length = half, .stored = step_.stored, .stride = lines.in.strides.back(), .paired = true};
  }
  if (lines_->run_real(space, lines, roots_.data())) return;

  Planes<R> paired_spectrum = lines.out;
  paired_spectrum.shape.back() = half;
  if (waits_in_work()) {
    paired_spectrum = dense_like(work, paired_spectrum.shape, lines.out.strides);
    work += element_count(paired_spectrum.shape);
  }
  lines_->run(space, {.in = lines.in, .out = paired_spectrum, .in_map = lines.in_map, .window = lines.window},
              work);
  const Lines<R> bins{
      .in = paired_spectrum.as_const(), .out = lines.out, .out_map = lines.out_map, .keep = lines.keep};
  launch_elementwise(
      "crunch::fft::to_real_bins", space, points_of(bins, half / 2 + 1),
      RealBinPair<R>{
          {{bins, half}, {bins, half + 1}}, {static_cast<int>(half), roots_.data()}, lines.direction.scale});
}

template <class R>
void AxisTransform<R>::run_halved_inverse(const ExecutionSpace& space, Lines<R> lines,
                                          Complex<R>* work) const {
  const Index half = plan_.length;
  lines.out = as_pairs(lines.out, half);
  if (lines_->run_real(space, lines, roots_.data())) return;

  launch_elementwise(
      "crunch::fft::to_paired_bin", space, points_of(lines, half),
      PairedBin<R>{{{lines, half + 1}, {lines, half}}, {static_cast<int>(half), roots_.data()}});
  lines_->run(space, {lines.out.as_const(), lines.out, lines.direction}, work);
}

template class AxisTransform<float>;
template class AxisTransform<double>;

}  // namespace crunch::detail
