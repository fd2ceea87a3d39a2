#include "crunch/fft/compiled/launcher.hpp"

#ifdef KOKKOS_ENABLE_CUDA
#include "crunch/fft/compiled/kernel_text.hpp"
#include "crunch/fft/detail/access.hpp"
#include "crunch/team/detail/profiling.hpp"
#include "crunch/team/gpu/driver_kernel.hpp"
#include "crunch/team/launch.hpp"
#endif

namespace crunch::detail::compiled {

#ifdef KOKKOS_ENABLE_CUDA
namespace {

struct CompiledPart {
  CompiledPart(const ExecutionSpace& space, const FftPlan& plan, Part part, int point_bytes)
      : kernel(space.cuda_device(), kernel_name,
               [this, plan, part, point_bytes, machine = this_machine(),
                major = space.cuda_device_prop().major] {
                 schedule = schedule_for(plan, part, point_bytes, machine);
                 return schedule ? kernel_text(*schedule, 10 * major) : std::string();
               }) {}

  /// It is there once the kernel is ready.
  std::optional<Schedule> schedule;
  DriverKernel kernel;
};

/// None unless all are ready.
std::vector<const CompiledPart*> ready_parts(const ExecutionSpace& space, const FftPlan& plan,
                                             int point_bytes, Index points) {
  // A general kernel takes about a millisecond over it.
  constexpr double worthwhile_bytes = 1 << 30;
  std::vector<const CompiledPart*> ready;
  const std::vector<Part> parts = parts_of(plan, point_bytes, this_machine());
  for (const Part part : parts) {
    // The description of Bluestein's method doesn't name the length, and neither does its kernel.
    auto& compiled = kept_for<CompiledPart>(
        std::tuple(space.cuda_device(), plan.describe(), part, point_bytes), space, plan, part, point_bytes);
    if (compiled.kernel.is_ready(static_cast<double>(points * point_bytes) / worthwhile_bytes))
      ready.push_back(&compiled);
  }
  if (ready.size() < parts.size()) ready.clear();
  return ready;
}

template <class R>
bool lie_end_to_end(const Lines<R>& lines, Index length) {
  if (!is_contiguous(lines) || lines.twiddles.fine != nullptr) return false;
  if (lines.in.shape.back() != length || lines.in.shape != lines.out.shape) return false;
  Index reals = 2;
  for (std::size_t axis = lines.in.shape.size(); axis-- > 0; reals *= lines.in.shape[axis]) {
    if (lines.in.shape[axis] > 1 && (lines.in.strides[axis] != reals || lines.out.strides[axis] != reals))
      return false;
  }
  return reals > 0 && reals / (2 * length) <= Batch<3>::max_count;
}

}  // namespace

template <class R>
bool try_run(const ExecutionSpace& space, const FftPlan& plan, const Lines<R>& lines, const Tables& tables,
             Complex<R>* work) {
  if (!may_be_compiled(plan) || !lie_end_to_end(lines, plan.length)) return false;
  const Index points = element_count(lines.in.shape);
  const std::vector<const CompiledPart*> parts = ready_parts(space, plan, sizeof(Complex<R>), points);
  if (parts.empty() || (parts.size() > 1 && work == nullptr)) return false;

  for (const CompiledPart* part : parts) {
    const Schedule& schedule = *part->schedule;
    DenseLines dense{lines.in.re, lines.out.re, static_cast<int>(points / plan.length),
                     static_cast<int>(plan.length)};
    if (schedule.part == Part::columns) dense.out = work;
    if (schedule.part == Part::rows) dense.in = work;
    const Arguments arguments(schedule, dense, lines.direction.sign, lines.direction.scale, tables);
    const ProfiledKernel profiled("crunch::fft::compiled", space);
    part->kernel.launch(space.cuda_stream(), schedule.teams_for(dense.count), schedule.lanes,
                        schedule.scratch_bytes(), &arguments);
  }
  return true;
}
#else
template <class R>
bool try_run(const ExecutionSpace& /*space*/, const FftPlan& /*plan*/, const Lines<R>& /*lines*/,
             const Tables& /*tables*/, Complex<R>* /*work*/) {
  return false;
}
#endif

template bool try_run(const ExecutionSpace&, const FftPlan&, const Lines<float>&, const Tables&, c64*);
template bool try_run(const ExecutionSpace&, const FftPlan&, const Lines<double>&, const Tables&, c128*);

}  // namespace crunch::detail::compiled
