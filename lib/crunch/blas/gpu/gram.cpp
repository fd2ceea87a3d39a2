#include "crunch/blas/detail/gram_kernel.hpp"

namespace crunch::detail::gram {

template <class T>
void launch_on_gpu(const ExecutionSpace& space, const Machine& machine, const GramPlan& plan,
                   const Operands<T>& operands, const BatchAxes<operand_count>& axes) {
  with_micro_kernel<T>(plan,
                       [&]<class Micro>(Micro) { launch<Micro>(space, machine, plan, operands, axes); });
}

template void launch_on_gpu(const ExecutionSpace&, const Machine&, const GramPlan&, const Operands<f32>&,
                            const BatchAxes<operand_count>&);
template void launch_on_gpu(const ExecutionSpace&, const Machine&, const GramPlan&, const Operands<c64>&,
                            const BatchAxes<operand_count>&);
template void launch_on_gpu(const ExecutionSpace&, const Machine&, const GramPlan&, const Operands<f64>&,
                            const BatchAxes<operand_count>&);
template void launch_on_gpu(const ExecutionSpace&, const Machine&, const GramPlan&, const Operands<c128>&,
                            const BatchAxes<operand_count>&);

}  // namespace crunch::detail::gram
