#include "crunch/blas/detail/gram_kernel.hpp"
#include "crunch/team/parts.hpp"

namespace crunch::detail::gram {

template <class T>
void launch_on_lanes(const ExecutionSpace& space, const Machine& machine, const GramPlan& plan,
                     const Operands<T>& operands, const BatchAxes<operand_count>& axes) {
  with_micro_kernel<T>(plan,
                       [&]<class Micro>(Micro) { launch<Micro>(space, machine, plan, operands, axes); });
}

#if CRUNCH_IN_PART(0)
template void launch_on_lanes(const ExecutionSpace&, const Machine&, const GramPlan&, const Operands<f32>&,
                              const BatchAxes<operand_count>&);
template void launch_on_lanes(const ExecutionSpace&, const Machine&, const GramPlan&, const Operands<c64>&,
                              const BatchAxes<operand_count>&);
#endif
#if CRUNCH_IN_PART(1)
template void launch_on_lanes(const ExecutionSpace&, const Machine&, const GramPlan&, const Operands<f64>&,
                              const BatchAxes<operand_count>&);
template void launch_on_lanes(const ExecutionSpace&, const Machine&, const GramPlan&, const Operands<c128>&,
                              const BatchAxes<operand_count>&);
#endif

}  // namespace crunch::detail::gram
