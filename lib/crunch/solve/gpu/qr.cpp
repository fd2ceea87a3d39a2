#include "crunch/solve/detail/qr_kernel.hpp"

namespace crunch::detail::qr {

template <class T>
void launch_on_gpu(const ExecutionSpace& space, const Launch& launch, const Work<T>& work) {
  with_micro_kernel<T>(work.plan.gram, [&]<class Micro>(Micro) {
    launch_teams("crunch::qr", space, launch, Kernel<T, Micro>{work});
  });
}

template void launch_on_gpu(const ExecutionSpace&, const Launch&, const Work<f32>&);
template void launch_on_gpu(const ExecutionSpace&, const Launch&, const Work<c64>&);
template void launch_on_gpu(const ExecutionSpace&, const Launch&, const Work<f64>&);
template void launch_on_gpu(const ExecutionSpace&, const Launch&, const Work<c128>&);

}  // namespace crunch::detail::qr
