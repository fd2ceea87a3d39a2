#include "crunch/eigen/detail/tasks.hpp"

namespace crunch::eigen {
namespace {

/// `InScratch` is known to the compiler, so that it uses the short addresses of shared memory.
template <class Task, bool InScratch>
struct CrewKernel {
  using T = typename Task::Element;
  static constexpr int max_lanes = max_team_lanes;
  static constexpr bool large_scratch = true;
  static constexpr int registers = sizeof(T) == 16 || !InScratch ? 128 : 64;

  Assignment<Task> assignment;
  LaneOrder order;

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    const EigenPlan& plan = assignment.plan;
    for_each_crew(lanes, plan.crews, order, [&](const Lockstep<>& crew, int number) CRUNCH_INLINED {
      const int item = lanes.team().rank * plan.crews.count + number;
      T* const own = scratch[Slot<T>{}] + number * plan.crews.pitch;
      const EigenWork<T> work =
          InScratch ? EigenWork<T>{own, own + plan.matrix_elements}
                    : EigenWork<T>{assignment.memory + Index{item} * plan.matrix_elements, own};
      // A crew beyond the batch must keep step with its warp. It repeats the last item, to the same bits.
      assignment.task(crew, plan, work,
                      OneItem{assignment.batch(std::min(item, assignment.batch.count - 1))});
    });
  }
};

}  // namespace

template <class Task>
void launch_on_gpu(const ExecutionSpace& space, const Assignment<Task>& assignment, LaneOrder order) {
  using T = typename Task::Element;
  const EigenPlan& plan = assignment.plan;
  const Launch launch =
      plan.crews.launch(assignment.batch.count, plan.scratch_bytes(sizeof(T)), {.lane_order = order});
  if constexpr (!std::is_same_v<Task, LstsqTask<T>>) {
    if (plan.method == EigenPlan::Method::memory)
      return launch_teams(Task::label, space, launch, CrewKernel<Task, false>{assignment, order});
  }
  launch_teams(Task::label, space, launch, CrewKernel<Task, true>{assignment, order});
}

#define CRUNCH_FOR_TYPE(T)                                                                       \
  template void launch_on_gpu(const ExecutionSpace&, const Assignment<EighTask<T>>&, LaneOrder); \
  template void launch_on_gpu(const ExecutionSpace&, const Assignment<SvdTask<T>>&, LaneOrder)

CRUNCH_FOR_TYPE(f32);
CRUNCH_FOR_TYPE(c64);
CRUNCH_FOR_TYPE(f64);
CRUNCH_FOR_TYPE(c128);
template void launch_on_gpu(const ExecutionSpace&, const Assignment<LstsqTask<f64>>&, LaneOrder);
template void launch_on_gpu(const ExecutionSpace&, const Assignment<LstsqTask<c128>>&, LaneOrder);

#undef CRUNCH_FOR_TYPE

}  // namespace crunch::eigen
