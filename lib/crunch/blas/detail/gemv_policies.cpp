#include "crunch/blas/detail/gemv_kernel.hpp"
#include "crunch/blas/team_gemv.hpp"

namespace crunch::detail::gemv {
namespace {

template <class T, bool Shared>
struct LaneKernel {
  static constexpr int max_lanes = gemv_max_lanes;
  static constexpr int registers = Shared && sizeof(T) > 4 ? 128 : 64;

  Work<T> work;

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    work.run(lanes, [&](const GemvSize& size, const auto& a, const auto& x, const auto& store)
                        CRUNCH_INLINED { team_gemv<Shared>(lanes, work.plan, size, a, x, store, scratch); });
  }
};

}  // namespace

template <class T>
void launch_team_gemv(const ExecutionSpace& space, const Launch& launch, const Work<T>& work) {
  if (work.plan.shared) return launch_teams("crunch::gemv", space, launch, LaneKernel<T, true>{work});
  launch_teams("crunch::gemv", space, launch, LaneKernel<T, false>{work});
}

template void launch_team_gemv(const ExecutionSpace&, const Launch&, const Work<f32>&);
template void launch_team_gemv(const ExecutionSpace&, const Launch&, const Work<c64>&);
template void launch_team_gemv(const ExecutionSpace&, const Launch&, const Work<f64>&);
template void launch_team_gemv(const ExecutionSpace&, const Launch&, const Work<c128>&);

}  // namespace crunch::detail::gemv
