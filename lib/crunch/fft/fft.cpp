#include "crunch/fft/fft.hpp"

#include "crunch/core/error.hpp"
#include "crunch/fft/detail/axis.hpp"
#include "crunch/fft/detail/plane.hpp"
#include "crunch/fft/detail/steps.hpp"
#include "crunch/team/profiling.hpp"

namespace crunch {

using detail::FftStep;

template <class R>
class Fft<R>::Steps {
 public:
  Steps(const Shape& shape, const FftOptions& options, const Machine& machine)
      : machine_(machine), axes_(options.axes), steps_(detail::plan_steps(shape, options)) {
    for (const FftStep& step : steps_) {
      if (const auto* remap = std::get_if<detail::RemapStep>(&step.action)) {
        passes_.emplace_back(detail::Remap<R>(remap->maps, remap->keep));
      } else {
        const auto& [transform, axis, length, scale] = std::get<detail::AxisStep>(step.action);
        passes_.emplace_back(detail::AxisTransform<R>(transform, axis, length, scale, machine));
      }
    }
  }

  [[nodiscard]] Index points(const Shape& slab) const {
    Index points = work_layout(slab).total();
    for (const Pass& pass : passes_)
      points += std::visit([](const auto& p) { return p.table_points(); }, pass);
    return points;
  }

  void reserve(const ExecutionSpace& space, const Shape& slab) {
    for (Pass& pass : passes_) std::visit([&](auto& p) { p.build_tables(space); }, pass);
    for (std::size_t i = 0; i + 1 < steps_.size(); ++i) {
      if (is_complex_pass(steps_[i], 1) && is_complex_pass(steps_[i + 1], 2)) {
        plane_step_ = i;
        plane_ = detail::make_plane_transform<R>(space, steps_[i].shape.end()[-2], steps_[i].shape.back(),
                                                 machine_);
      }
    }
    work_ = {};
    work_ = allocate<Complex<R>>(space, "crunch::fft::work", work_layout(slab).total());
    reserved_ = true;
  }

  void run(const ExecutionSpace& space, Planes<const R> in, const Planes<R>& out) const {
    const WorkLayout layout = work_layout(in.shape);
    require_reserved(reserved_ && std::cmp_less_equal(layout.total(), work_.size()));
    for (std::size_t i = 0; i < steps_.size(); ++i) {
      const FftStep& step = steps_[i];
      const Planes<R> target = step.target == FftStep::Target::result ? out : buffer(step, layout, in.shape);
      if (plane_ && i == plane_step_ && plane_->run(space, {in, target, direction(i)}, direction(i + 1))) {
        ++i;
      } else {
        Complex<R>* const work = work_.data() + layout.first + layout.second;
        std::visit([&](const auto& pass) { pass.run(space, in, target, work); }, passes_[i]);
      }
      in = target.as_const();
    }
  }

  [[nodiscard]] std::string describe() const {
    std::string text;
    for (const Pass& pass : passes_) {
      if (const auto* axis = std::get_if<detail::AxisTransform<R>>(&pass)) {
        text += (text.empty() ? "" : "; ") + axis->describe();
      }
    }
    return text;
  }

 private:
  using Pass = std::variant<detail::Remap<R>, detail::AxisTransform<R>>;

  /// The points of the two buffers, and of the transforms' own work space, which lie in that order.
  struct WorkLayout {
    Index first = 0;
    Index second = 0;
    Index lines = 0;

    [[nodiscard]] Index total() const { return first + second + lines; }
  };

  /// Whether `step` is a complex transform along the axis that is `from_end` from the end.
  static bool is_complex_pass(const FftStep& step, int from_end) {
    const auto* const pass = std::get_if<detail::AxisStep>(&step.action);
    return pass != nullptr && step.in_place && pass->axis == std::ssize(step.shape) - from_end;
  }

  [[nodiscard]] Direction<R> direction(std::size_t step) const {
    return std::get<detail::AxisTransform<R>>(passes_[step]).direction();
  }

  /// What `step` makes of a slab.
  [[nodiscard]] Shape shape_after(const FftStep& step, Shape slab) const {
    for (const int axis : axes_) slab[axis] = step.shape[axis];
    return slab;
  }

  [[nodiscard]] WorkLayout work_layout(Shape slab) const {
    WorkLayout layout;
    for (std::size_t i = 0; i < steps_.size(); ++i) {
      const FftStep& step = steps_[i];
      layout.lines =
          std::max(layout.lines, std::visit([&](const auto& p) { return p.work_points(slab); }, passes_[i]));
      slab = shape_after(step, slab);
      if (step.target == FftStep::Target::result) continue;
      Index& points = step.target == FftStep::Target::first_buffer ? layout.first : layout.second;
      points = std::max(points, ceil_div(element_count(slab), step.complex ? 1 : 2));
    }
    return layout;
  }

  [[nodiscard]] Planes<R> buffer(const FftStep& step, const WorkLayout& layout, const Shape& slab) const {
    Complex<R>* const data = work_.data() + (step.target == FftStep::Target::first_buffer ? 0 : layout.first);
    const Shape shape = shape_after(step, slab);
    return step.complex ? planes(dense(data, shape)) : planes(dense(reinterpret_cast<R*>(data), shape));
  }

  Machine machine_;
  std::vector<int> axes_;
  std::vector<FftStep> steps_;
  std::vector<Pass> passes_;
  /// It can stand in for the pass `plane_step_` and the next.
  std::unique_ptr<const detail::PlaneTransform<R>> plane_;
  std::size_t plane_step_ = 0;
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
  const ProfilingRegion region("crunch::Fft");
  steps_->run(space, in, out);
}

template <class R>
std::string Fft<R>::describe() const {
  return steps_->describe();
}

template class Fft<float>;
template class Fft<double>;

}  // namespace crunch
