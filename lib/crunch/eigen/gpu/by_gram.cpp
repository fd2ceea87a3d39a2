#include "crunch/eigen/detail/by_gram.hpp"

#include "crunch/eigen/gpu/svd_operands.hpp"
#include "crunch/eigen/gpu/svd_rounds.hpp"

namespace crunch::eigen {

template <class T>
struct GramSvdKernel {
  static constexpr int max_lanes = GramSvdPlan::most_lanes;
  static constexpr int registers = is_complex<T> ? 128 : 80;
  static constexpr bool large_scratch = true;

  GramSvdPlan plan;
  SvdTask<T> task;
  Batch<operand_count> batch;
  T* work;

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    const int item = lanes.team().rank;
    using Rows = Packet<T>;
    const TallMatrix<T> b{reinterpret_cast<Rows*>(work + Index{item} * plan.padded_rows() * plan.columns),
                          plan.padded_rows() / Rows::size, plan.columns, plan.across, plan.down};
    const SvdScratch<Wide<T>> room(scratch, plan);
    const SvdOperands<T> operands(lanes, plan, b, room);
    const Real<T> unit = operands.load(task, batch(item));
    const bool is_good = is_finite(unit) && Rounds<T>(lanes, plan, b, room).orthogonalise();
    operands.store(task, batch(opaque(item)), unit, is_good);
  }
};

template <class T>
void decompose_by_gram(const ExecutionSpace& space, const GramSvdPlan& plan, const SvdTask<T>& task,
                       const Batch<operand_count>& batch, T* work, LaneOrder order) {
  const GramSvdKernel<T> kernel{plan, task, batch, work};
  launch_teams("crunch::svd::by_gram", space,
               {batch.count, plan.lanes, SvdScratch<Wide<T>>::bytes(plan), order}, kernel);
}

#define CRUNCH_FOR_TYPE(T)                                                                      \
  template void decompose_by_gram(const ExecutionSpace&, const GramSvdPlan&, const SvdTask<T>&, \
                                  const Batch<operand_count>&, T*, LaneOrder)

CRUNCH_FOR_TYPE(f32);
CRUNCH_FOR_TYPE(f64);
CRUNCH_FOR_TYPE(c64);
CRUNCH_FOR_TYPE(c128);

#undef CRUNCH_FOR_TYPE

}  // namespace crunch::eigen
