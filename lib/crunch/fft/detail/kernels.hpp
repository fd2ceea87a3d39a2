#pragma once

// The kernels that run one `team_fft` for each team. `Plan` is any of its plans.

#include "crunch/fft/detail/mapped.hpp"
#include "crunch/fft/detail/reading_ahead.hpp"
#include "crunch/team/launch.hpp"

namespace crunch::detail {

template <int MaxLanes, int Registers>
struct Bounds {
  static constexpr int max_lanes = MaxLanes;
  static constexpr int registers = Registers;
};

template <class Limits>
struct WithLargeScratch : Limits {
  static constexpr bool large_scratch = true;
};

/// Gives each team `plan.lines` lines, and `work(lanes, plan, count, offsets_of_line, scratch)` to do.
template <class Limits, class Plan, class Work>
struct LinesKernel : Limits {
  Plan plan;
  Work work;
  Batch<3> batch;
  ReadAhead ahead{};

  [[nodiscard]] CRUNCH_INLINE Tiling<int> tiles() const { return {.end = batch.count, .size = plan.lines}; }

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    ahead.request(lanes);
    for_each_tile<Mapping::direct>(lanes.team(), tiles(), [&](const Tile<int>& tile) CRUNCH_INLINED {
      work(
          lanes, plan, tile.size(), [&](int line) CRUNCH_INLINED { return batch(tile.begin + line); },
          scratch);
    });
  }
};

template <class Limits, class R, class Plan, class Work>
void launch_lines(const ExecutionSpace& space, const Machine& machine, const Lines<R>& lines,
                  const Plan& plan, const Work& work) {
  for (const Batch<3>& batch : batches_of(lines)) {
    const LinesKernel<Limits, Plan, Work> kernel{
        {}, plan, work, batch, reading_ahead(lines, batch, plan.lines)};
    const Launch launch{workers_for<Mapping::direct>(kernel.tiles()), plan.lanes, work.scratch_bytes(plan),
                        machine.lane_order};
    launch_teams(Work::label, space, launch, kernel);
  }
}

template <class R, class Access>
struct ComplexWork {
  static constexpr const char* label = "crunch::fft::complex";

  Access access;
  Direction<R> direction;

  template <class Plan>
  [[nodiscard]] int scratch_bytes(const Plan& plan) const {
    return plan.scratch_bytes;
  }

  template <class Plan, class Locate>
  CRUNCH_INLINE void operator()(const Lanes& lanes, const Plan& plan, int count, const Locate& locate,
                                Scratch scratch) const {
    const auto load = [&](int line) CRUNCH_INLINED {
      return [this, input = access.source(locate(line))](int i)
                 CRUNCH_INLINED { return direction.enter(input(i)); };
    };
    const auto store = [&](int line) CRUNCH_INLINED {
      return [this, output = access.sink(locate(line))](int k, const Complex<R>& bin)
                 CRUNCH_INLINED { output(k, direction.leave(bin)); };
    };
    team_fft(lanes, plan, count, load, store, scratch);
  }
};

template <class R, class Access>
[[nodiscard]] ComplexWork<R, Access> complex_work(const Access& access, const Lines<R>& lines) {
  return {access, lines.direction};
}

}  // namespace crunch::detail
