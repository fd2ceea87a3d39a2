#include "crunch/square/detail/launches.hpp"
#include "crunch/square/detail/team_expm.hpp"
#include "crunch/team/lockstep.hpp"

namespace crunch::square {
namespace {

template <class T>
struct CrewExponential {
  static constexpr int max_lanes = 4 * warp_lanes;
  static constexpr int registers = 80;

  DenseMatrices<const T> a;
  DenseMatrices<T> out;
  Crews crews;
  LaneOrder order;

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    for_each_crew(lanes, crews, order, [&](const Lockstep<>& crew, int number) CRUNCH_INLINED {
      // A crew beyond the batch must keep step with its warp. It repeats the last item, to the same bits.
      const Index item = std::min(Index{lanes.team().rank} * crews.count + number, a.count - 1);
      T* const work = scratch[Slot<T>{}] + number * crews.pitch;
      crew.fill(work, 0, a.n * a.n, [&](int e) CRUNCH_INLINED { return a[item][e]; });
      crew.barrier();
      team_expm(crew, a.n, work);
      crew.for_each(0, a.n * a.n, [&](int e) CRUNCH_INLINED { out[item][e] = work[e]; });
    });
  }
};

}  // namespace

template <class T>
void exponentials_by_crews(const ExecutionSpace& space, const Machine& machine,
                           const DenseMatrices<const T>& a, T* out) {
  using Kernel = CrewExponential<T>;
  const auto size = static_cast<int>(std::bit_ceil(static_cast<unsigned>(a.n)));
  // An odd multiple of their size puts the crews of a warp into different banks.
  const int pitch = (ceil_div(expm_elements(a.n), size) | 1) * size;
  const int warp_bytes = warp_lanes / size * pitch * int{sizeof(T)};
  const int warps = std::clamp(portable_scratch_bytes / 2 / warp_bytes, 1, Kernel::max_lanes / warp_lanes);
  const Crews crews{Divisor(size), warps * warp_lanes / size, pitch};
  launch_teams("crunch::expm", space,
               {ceil_div(a.count, crews.count), crews.lanes(), warps * warp_bytes, machine.lane_order},
               Kernel{a, {out, a.count, a.n}, crews, machine.lane_order});
}

template void exponentials_by_crews(const ExecutionSpace&, const Machine&, const DenseMatrices<const f32>&,
                                    f32*);
template void exponentials_by_crews(const ExecutionSpace&, const Machine&, const DenseMatrices<const f64>&,
                                    f64*);
template void exponentials_by_crews(const ExecutionSpace&, const Machine&, const DenseMatrices<const c64>&,
                                    c64*);
template void exponentials_by_crews(const ExecutionSpace&, const Machine&, const DenseMatrices<const c128>&,
                                    c128*);

}  // namespace crunch::square
