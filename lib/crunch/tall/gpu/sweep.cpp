#include "crunch/tall/gpu/kernels.hpp"

namespace crunch::tall {

namespace {

/// Only one warp of a team makes a reflector at a time, so many small teams keep the card busier. But each
/// team reads all earlier vectors, which favours large ones for many columns.
template <class T>
PanelChoice choice_for(const Sweep<T>& sweep) {
  constexpr int most_warps = most_team_lanes / warp_lanes;
  const Index whole_blocks = sweep.batch.count * sweep.blocks.height / RowBlocks::gpu_height;
  const bool factors = sweep.task == Task::factor;
  if (whole_blocks < 80) return {most_warps, factors};
  if (whole_blocks < 200 || sweep.columns > 160) return {most_warps, false};
  return {factors && sweep.columns <= 32 && whole_blocks >= 600 ? 2 : 4, false};
}

}  // namespace

template <class T>
void sweep_on_gpu(const ExecutionSpace& space, const Machine& machine, const Sweep<T>& sweep) {
  launch_panels<std::min<int>(4, 32 / sizeof(T))>(space, machine, sweep, choice_for(sweep));
}

template void sweep_on_gpu(const ExecutionSpace&, const Machine&, const Sweep<f32>&);
template void sweep_on_gpu(const ExecutionSpace&, const Machine&, const Sweep<f64>&);
template void sweep_on_gpu(const ExecutionSpace&, const Machine&, const Sweep<c64>&);
template void sweep_on_gpu(const ExecutionSpace&, const Machine&, const Sweep<c128>&);

}  // namespace crunch::tall
