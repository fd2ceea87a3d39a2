#include "crunch/tall/gpu/kernels.hpp"

namespace crunch::tall {

template <class T>
void sweep_on_gpu(const ExecutionSpace& space, const Machine& machine, const Sweep<T>& sweep) {
  launch_panels<16 / sizeof(T)>(space, machine, sweep);
}

template void sweep_on_gpu(const ExecutionSpace&, const Machine&, const Sweep<f32>&);
template void sweep_on_gpu(const ExecutionSpace&, const Machine&, const Sweep<f64>&);
template void sweep_on_gpu(const ExecutionSpace&, const Machine&, const Sweep<c64>&);
template void sweep_on_gpu(const ExecutionSpace&, const Machine&, const Sweep<c128>&);

}  // namespace crunch::tall
