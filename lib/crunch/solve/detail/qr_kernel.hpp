#pragma once

#include "crunch/solve/team_qr.hpp"
#include "crunch/team/detail/batch.hpp"
#include "crunch/team/gpu/linked.hpp"

namespace crunch::detail::qr {

enum Operand { matrix, orthogonal, triangular, outcome, number, operand_count };

template <class T>
struct Work {
  QrPlan plan;
  QrWalks walks;
  QrItem<T> first;
  Outcome* outcomes;
  Batch<operand_count> batch;
};

template <class T, class Micro>
struct Kernel {
  static constexpr int max_lanes = max_team_lanes;
  static constexpr bool large_scratch = true;
  static constexpr int registers = Micro::registers;

  Work<T> work;

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    const Offsets<operand_count> at = work.batch(lanes.team().rank);
    const QrItem<T>& first = work.first;
    const QrItem<T> item{first.a + at[matrix], first.q + at[orthogonal], first.r + at[triangular],
                         first.work + at[number] * work.plan.work_bytes};
    const Outcome result = team_qr<Micro>(lanes, work.plan, work.walks, item, scratch);
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      if (lane.rank == 0) work.outcomes[at[outcome]] = result;
    });
  }
};

/// For a GPU's plan.
template <class T>
CRUNCH_GPU_CODE void launch_on_gpu(const ExecutionSpace& space, const Launch& launch, const Work<T>& work);

}  // namespace crunch::detail::qr
