#include "crunch/fft/fft.hpp"

#include "crunch/core/error.hpp"
#include "crunch/fft/detail/axis.hpp"
#include "crunch/fft/detail/pointwise.hpp"
#include "crunch/fft/gpu/plane.hpp"
#include "crunch/team/detail/profiling.hpp"
#include "crunch/team/work_space.hpp"

namespace crunch {
namespace {

template <class R>
struct ClearImaginaryPart {
  R* im;

  CRUNCH_INLINE void operator()(const Offsets<1>& at) const { im[at[0]] = 0; }
};

}  // namespace

/// One pass for each axis. The first reads the input, and the others work in place, in a corner of the result
/// that grows as axes are padded. Where the result is real, a buffer stands in for it until the last pass.
template <class R>
class Fft<R>::Steps {
 public:
  Steps(const Shape& shape, const FftOptions& options, const Machine& machine)
      : machine_(machine), shape_(shape) {
    require_fft_options(shape, options);
    for (detail::AxisStep& step : detail::plan_steps(shape, options))
      passes_.emplace_back(std::move(step), machine);
  }

  [[nodiscard]] Index points(const Shape& slab) const {
    Index points = slab.empty() ? 0 : work_layout(slab).total();
    for (const Pass& pass : passes_) points += pass.table_points();
    return points;
  }

  void reserve(const ExecutionSpace& space, const Shape& slab) {
    for (Pass& pass : passes_) pass.build_tables(space);
    for (std::size_t i = 0; i + 1 < passes_.size(); ++i) {
      if (is_complex_pass(step(i), 1) && is_complex_pass(step(i + 1), 2)) {
        plane_pass_ = i;
        plane_ = detail::make_plane_transform<R>(space, {passes_[i].plan(), passes_[i + 1].plan()}, machine_);
      }
    }
    work_ = {};
    work_ = allocate_work<Complex<R>>(space, "crunch::fft::work", work_layout(slab).total());
    reserved_ = true;
  }

  void run(const ExecutionSpace& space, const Planes<const R>& in, const Planes<R>& out,
           std::span<const R* const> windows) const {
    check_operands(in, out);
    const WorkLayout layout = work_layout(in.shape);
    require_reserved(reserved_ && std::cmp_less_equal(layout.total(), work_.size()));
    const Planes<R> between =
        layout.buffer.empty() ? out : detail::dense_like(work_.data(), layout.buffer, out.strides);
    const std::vector<Lines<R>> lines = lines_of_passes(cropped(in), between, out, windows);
    for (std::size_t i = 0; i < passes_.size(); ++i) {
      if (plane_ && i == plane_pass_ && plane_->run(space, lines[i], lines[i + 1])) {
        ++i;
      } else {
        passes_[i].run(space, lines[i], work_.data() + layout.buffer_points());
      }
    }
    if (step(0).transform == Transform::rfft && out.im != nullptr &&
        !std::ranges::all_of(passes_, &Pass::keeps_real_bins_real)) {
      make_real_bins_real(space, out);
    }
  }

  [[nodiscard]] std::string describe() const {
    std::string text;
    for (const Pass& pass : passes_) text += (text.empty() ? "" : "; ") + pass.describe();
    return text;
  }

 private:
  using Pass = detail::AxisTransform<R>;

  /// The buffer, if there is one, and after it the passes' own work space.
  struct WorkLayout {
    Shape buffer{};
    Index pass_points = 0;

    [[nodiscard]] Index buffer_points() const { return buffer.empty() ? 0 : element_count(buffer); }
    [[nodiscard]] Index total() const { return buffer_points() + pass_points; }
  };

  [[nodiscard]] const detail::AxisStep& step(std::size_t pass) const { return passes_[pass].step(); }

  /// Whether `step` is a complex transform along the axis that is `from_end` from the end.
  [[nodiscard]] bool is_complex_pass(const detail::AxisStep& step, int from_end) const {
    return (step.transform == Transform::fft || step.transform == Transform::ifft) &&
           step.axis == std::ssize(shape_) - from_end;
  }

  /// A bin of a real input is real if its frequency along each axis is zero or half the length. A rounding
  /// error in its imaginary part would decide whether the angle of a negative one is pi or -pi.
  void make_real_bins_real(const ExecutionSpace& space, Planes<R> out) const {
    for (const Pass& pass : passes_) {
      const detail::AxisStep& step = pass.step();
      const Index zero = step.out_rotation;
      const Index half = (zero + step.length / 2) % step.out_length();
      out.im += zero * out.strides[step.axis];
      out.shape[step.axis] = step.length % 2 == 0 ? 2 : 1;
      out.strides[step.axis] *= half - zero;
    }
    launch_elementwise("crunch::fft::real_bins", space, BatchAxes<1>(out.shape, {out.strides}),
                       ClearImaginaryPart<R>{out.im});
  }

  void check_operands(const Planes<const R>& in, const Planes<R>& out) const {
    const char* const call = "crunch::Fft";
    const bool takes_any_rank = passes_.size() == 1 && step(0).axis == 0 && !in.shape.empty();
    Shape wanted = takes_any_rank || in.shape.size() == shape_.size() ? in.shape : shape_;
    for (const Pass& pass : passes_) wanted[pass.step().axis] = shape_[pass.step().axis];
    if (in.shape != wanted) refuse_shape(call, "in", in.shape, wanted);
    for (const Pass& pass : passes_) wanted[pass.step().axis] = pass.step().out_length();
    if (out.shape != wanted) refuse_shape(call, "out", out.shape, wanted);
    if (in.strides.size() != wanted.size() || out.strides.size() != wanted.size())
      refuse_call(call, "each axis needs a stride");
    if (step(0).transform == Transform::rfft && in.im != nullptr)
      refuse_call(call, "the input of rfft must be real");
    const detail::AxisStep& last = passes_.back().step();
    const bool is_real = last.transform == Transform::irfft || last.keep != Keep::all;
    if (out.re != nullptr && is_real != (out.im == nullptr))
      refuse_call(call, is_real ? "out must be real" : "out must be complex");
  }

  [[nodiscard]] WorkLayout work_layout(Shape slab) const {
    WorkLayout layout;
    for (const Pass& pass : passes_) slab[pass.step().axis] = pass.step().stored;
    for (const Pass& pass : passes_) {
      const detail::AxisStep& step = pass.step();
      const bool is_real = step.transform == Transform::irfft || step.keep != Keep::all;
      if (is_real && passes_.size() > 1) layout.buffer = slab;
      layout.pass_points = std::max(layout.pass_points, pass.work_points(slab));
      slab[step.axis] = step.out_length();
    }
    return layout;
  }

  /// The part of the input that the passes take.
  [[nodiscard]] Planes<const R> cropped(Planes<const R> in) const {
    for (const Pass& pass : passes_) {
      const detail::AxisStep& step = pass.step();
      in.re += step.first * in.strides[step.axis];
      if (in.im != nullptr) in.im += step.first * in.strides[step.axis];
      in.shape[step.axis] = step.stored;
    }
    return in;
  }

  [[nodiscard]] std::vector<Lines<R>> lines_of_passes(Planes<const R> in, const Planes<R>& between,
                                                      const Planes<R>& out,
                                                      std::span<const R* const> windows) const {
    std::vector<Lines<R>> lines;
    for (const Pass& pass : passes_) {
      const detail::AxisStep& step = pass.step();
      Planes<R> target = &pass == &passes_.back() ? out : between;
      target.shape = in.shape;
      target.shape[step.axis] = step.out_length();
      lines.push_back(pass.lines(in, target, windows.empty() ? nullptr : windows[step.number]));
      in = target.as_const();
    }
    return lines;
  }

  Machine machine_;
  Shape shape_;
  std::vector<Pass> passes_;
  /// It can stand in for the pass `plane_pass_` and the next.
  std::unique_ptr<const detail::PlaneTransform<R>> plane_;
  std::size_t plane_pass_ = 0;
  Buffer<Complex<R>> work_;
  bool reserved_ = false;
};

template <class R>
Fft<R>::Fft(const Shape& shape, const FftOptions& options, const Machine& machine)
    : steps_(std::make_unique<Steps>(shape, options, machine)) {}

template <class R>
Fft<R>::Fft(Fft&&) noexcept = default;
template <class R>
Fft<R>& Fft<R>::operator=(Fft&&) noexcept = default;
template <class R>
Fft<R>::~Fft() = default;

template <class R>
Index Fft<R>::bytes(const Shape& slab) const {
  return steps_->points(slab) * Index{sizeof(Complex<R>)};
}

template <class R>
void Fft<R>::reserve(const ExecutionSpace& space, const Shape& slab) {
  const ProfilingRegion region("crunch::Fft::reserve");
  steps_->reserve(space, slab);
}

template <class R>
void Fft<R>::operator()(const ExecutionSpace& space, const Planes<const R>& in, const Planes<R>& out) const {
  (*this)(space, in, out, {});
}

template <class R>
void Fft<R>::operator()(const ExecutionSpace& space, const Planes<const R>& in, const Planes<R>& out,
                        std::span<const R* const> windows) const {
  const ProfilingRegion region("crunch::Fft");
  steps_->run(space, in, out, windows);
}

template <class R>
std::string Fft<R>::describe() const {
  return steps_->describe();
}

template class Fft<float>;
template class Fft<double>;

}  // namespace crunch
