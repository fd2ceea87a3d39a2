#include "crunch/eigen/detail/tasks.hpp"
#include "crunch/team/cpu/batch_pack.hpp"

namespace crunch::eigen {
namespace {

template <class Task>
struct PackKernel {
  using T = typename Task::Element;
  static constexpr int max_lanes = 1;
  static constexpr int registers = 0;

  Assignment<Task> assignment;

  void operator()(const Lanes& lanes, Scratch scratch) const {
    // Copies, which the compiler knows that the stores leave alone.
    const Task task = assignment.task;
    const EigenPlan plan = assignment.plan;
    BatchPackOf<T>* const own = scratch[Slot<BatchPackOf<T>>{}];
    task(Solo(), plan, EigenWork<BatchPackOf<T>>{own, own + plan.matrix_elements},
         PackOfItems<T, operand_count>(assignment.batch, lanes.team().rank * BatchPack<Real<T>>::width));
  }
};

}  // namespace

template <class Task>
void launch_on_cpu(const ExecutionSpace& space, const Assignment<Task>& assignment) {
  using T = typename Task::Element;
  const Launch launch{ceil_div(assignment.batch.count, BatchPack<Real<T>>::width), 1,
                      assignment.plan.scratch_bytes(sizeof(BatchPackOf<T>))};
  launch_teams(Task::label, space, launch, PackKernel<Task>{assignment});
}

#define CRUNCH_FOR_TYPE(T)                                                            \
  template void launch_on_cpu(const ExecutionSpace&, const Assignment<EighTask<T>>&); \
  template void launch_on_cpu(const ExecutionSpace&, const Assignment<SvdTask<T>>&)

CRUNCH_FOR_TYPE(f32);
CRUNCH_FOR_TYPE(f64);
CRUNCH_FOR_TYPE(c64);
CRUNCH_FOR_TYPE(c128);
template void launch_on_cpu(const ExecutionSpace&, const Assignment<LstsqTask<f64>>&);
template void launch_on_cpu(const ExecutionSpace&, const Assignment<LstsqTask<c128>>&);

#undef CRUNCH_FOR_TYPE

}  // namespace crunch::eigen
