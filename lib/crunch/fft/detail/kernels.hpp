#pragma once

// The kernels that run one `team_fft` for each team. `Plan` is any of its plans.

#include "crunch/fft/detail/access.hpp"
#include "crunch/fft/team_real.hpp"
#include "crunch/team/launch.hpp"

namespace crunch::detail {

template <int MaxLanes, int Registers>
struct Bounds {
  static constexpr int max_lanes = MaxLanes;
  static constexpr int registers = Registers;
};

/// Gives each team `plan.lines` lines, and `work(lanes, plan, count, offsets_of_line, scratch)` to do.
template <class Limits, class Plan, class Work>
struct LinesKernel : Limits {
  Plan plan;
  Work work;
  Batch<3> batch;

  [[nodiscard]] CRUNCH_INLINE Tiling<int> tiles() const { return {.end = batch.count, .size = plan.lines}; }

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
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
    const LinesKernel<Limits, Plan, Work> kernel{{}, plan, work, batch};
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

/// rfft. The paired spectrum waits in scratch where the plan allows it, and else in the output's own
/// line, which is still in the cache when the team comes back for it.
template <class R, bool InScratch>
struct RealForwardWork {
  static constexpr const char* label = "crunch::fft::real_forward";

  Contiguous<R> access;
  RealPlan<R> real;
  R scale;

  template <class Plan>
  [[nodiscard]] int scratch_bytes(const Plan& plan) const {
    const int spectra = InScratch ? plan.lines * (real.half + 1) * int{sizeof(Complex<R>)} : 0;
    return std::max(int{plan.scratch_bytes}, spectra);
  }

  template <class Plan, class Locate>
  CRUNCH_INLINE void operator()(const Lanes& lanes, const Plan& plan, int count, const Locate& locate,
                                Scratch scratch) const {
    const auto paired_spectrum = [&](int line) CRUNCH_INLINED {
      return InScratch ? scratch[Slot<Complex<R>>{}] + line * (real.half + 1) : access.output(locate(line));
    };
    const auto load = [&](int line) CRUNCH_INLINED { return access.source(locate(line)); };
    const auto keep = [&](int line) CRUNCH_INLINED {
      return [spectrum = paired_spectrum(line)](int k, const Complex<R>& bin)
                 CRUNCH_INLINED { spectrum[k] = bin; };
    };
    const auto store = [&](int line) CRUNCH_INLINED {
      return [this, output = access.sink(locate(line))](int k, const Complex<R>& twice)
                 CRUNCH_INLINED { output(k, twice * (scale / 2)); };
    };
    team_fft(lanes, plan, count, load, keep, scratch);
    lanes.barrier();
    team_real_bins(lanes, real, count, paired_spectrum, store);
  }
};

/// irfft is a complex transform whose load makes the paired spectrum.
template <class R>
struct FromRealBins : Contiguous<R> {
  RealPlan<R> real;

  [[nodiscard]] CRUNCH_INLINE auto source(const LineOffsets& at) const {
    return [this, bins = this->input(at)](int k) CRUNCH_INLINED {
      return to_paired_bin<R>(k, {bins[k], bins[real.half - k]}, read_only(real.roots + k));
    };
  }
};

/// What `LineTransform::run_real` does.
template <class Limits, bool InScratch, class R, class Plan>
void launch_real(const ExecutionSpace& space, const Machine& machine, const Lines<R>& lines, const Plan& plan,
                 const RealPlan<R>& real) {
  const Contiguous<R> access(lines);
  if (lines.direction.sign < 0) {
    launch_lines<Limits>(space, machine, lines, plan, complex_work(FromRealBins<R>{access, real}, lines));
  } else {
    launch_lines<Limits>(space, machine, lines, plan,
                         RealForwardWork<R, InScratch>{access, real, lines.direction.scale});
  }
}

}  // namespace crunch::detail
