#include "crunch/fft/gpu/lengths.hpp"
#include "crunch/filter/gpu/circular_kernels.hpp"
#include "crunch/team/gpu/parts.hpp"
#include "crunch/team/launch.hpp"

namespace crunch::detail {
namespace {

/// For one `operand` of the batch. It does nothing unless the lines follow each other in memory, with so many
/// `elements` each.
template <class T>
ReadAhead lines_ahead(const T* data, const Batch<3>& batch, int operand, Index elements, int team_lines) {
  Index all = elements;
  for (int axis = 0; axis < batch.rank; ++axis) {
    if (batch.strides[axis][operand] != all) return {};
    all *= batch.extents[axis].value();
  }
  constexpr Index bytes = sizeof(T);
  return {data + batch.origin[operand], all * bytes, team_lines * elements * bytes, 0};
}

template <class R, class Plan>
CircularWork<R, Plan> circular_work(const Plan& plan, int length, const CircularLines<R>& lines,
                                    const Complex<R>* roots) {
  return {plan, lines, roots, lines_ahead(lines.x, lines.batch, 0, lines.stored_reals, plan.lines),
          lines_ahead(lines.h, lines.batch, 1, length + (roots != nullptr ? 1 : 0), plan.lines)};
}

template <class Kernel>
void launch_circular(const ExecutionSpace& space, const Kernel& kernel, int scratch_bytes, LaneOrder order) {
  launch_teams("crunch::circular::fused", space,
               {workers_for<Mapping::direct>(kernel.tiles()), kernel.plan.lanes, scratch_bytes, order},
               kernel);
}

template <class R, class Plan>
void launch_in_scratch(const ExecutionSpace& space, const CircularWork<R, Plan>& work, int length,
                       bool is_staged, LaneOrder order) {
  ScratchLayout layout;
  layout.add<std::byte>(work.plan.scratch_bytes);
  const CircularInScratch<R, Plan> kernel{work,
                                          Divisor(length),
                                          Divisor(ceil_div(length, 2)),
                                          layout.add<Complex<R>>(work.plan.lines * (length | 1)),
                                          layout.add<Offsets<3>>(work.plan.lines),
                                          is_staged};
  launch_circular(space, kernel, layout.bytes(), order);
}

template <class R, int N>
CircularLaunch<R> fixed_circular(const ExecutionSpace& tables_space, LaneOrder order) {
  using Plan = FixedPlan<R, N>;
  const Buffer<Complex<R>> twiddles = Plan::make_twiddles(tables_space);
  return [=](const ExecutionSpace& space, const CircularLines<R>& lines, const Complex<R>* roots) {
    const CircularWork<R, Plan> work = circular_work(Plan{twiddles.data()}, N, lines, roots);
    if constexpr (std::has_single_bit(unsigned{N})) {
      using Kernel = CircularInRegisters<R, N>;
      launch_circular(space, Kernel{work, work.plan}, Kernel::scratch_bytes, order);
    } else {
      launch_in_scratch(space, work, N, false, order);
    }
  };
}

template <class R>
CircularLaunch<R> mixed_circular(const ExecutionSpace& tables_space, const FftPlan& plan,
                                 const Machine& machine) {
  constexpr int point_bytes = sizeof(Complex<R>);
  const MixedTables<R> tables(tables_space, plan.radices);
  const MixedShape shape = large_mixed_shape(circular_request(plan, point_bytes), machine);
  const auto length = static_cast<int>(plan.length);
  const bool is_staged = has_short_runs(plan.radices, point_bytes);
  const LaneOrder order = machine.lane_order;
  return [=](const ExecutionSpace& space, const CircularLines<R>& lines, const Complex<R>* roots) {
    launch_in_scratch(space, circular_work(tables.plan(shape), length, lines, roots), length, is_staged,
                      order);
  };
}

}  // namespace

template <class R>
CircularLaunch<R> make_circular_launch(const ExecutionSpace& space, const FftPlan& plan,
                                       const Machine& machine) {
  if (plan.method == FftMethod::mixed) return mixed_circular<R>(space, plan, machine);
  CircularLaunch<R> launch;
  for_each_constant<0, fixed_lengths.size()>([&]<int I>(Constant<I>) {
    if constexpr (fixed_lengths[I] <= max_fixed_length(sizeof(R))) {
      if (plan.length == fixed_lengths[I])
        launch = fixed_circular<R, fixed_lengths[I]>(space, machine.lane_order);
    }
  });
  return launch;
}

#if CRUNCH_IN_PART(0)
template CircularLaunch<float> make_circular_launch<float>(const ExecutionSpace&, const FftPlan&,
                                                           const Machine&);
#endif
#if CRUNCH_IN_PART(1)
template CircularLaunch<double> make_circular_launch<double>(const ExecutionSpace&, const FftPlan&,
                                                             const Machine&);
#endif

}  // namespace crunch::detail
