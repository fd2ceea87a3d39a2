#pragma once

// rfft and irfft in one kernel, around a `team_fft` of half the length.

#include "crunch/fft/detail/kernels.hpp"
#include "crunch/fft/detail/team/real.hpp"

namespace crunch::detail {

/// rfft. The paired spectrum waits in scratch, or else in the output's own line, which is still in the cache
/// when the team comes back for it.
template <class R, class Access, bool InScratch>
struct RealForwardWork {
  static constexpr const char* label = "crunch::fft::real_forward";

  Access access;
  RealPlan<R> real;
  R scale;
  Slot<Complex<R>> spectra{};

  template <class Plan>
  [[nodiscard]] int scratch_bytes(const Plan& plan) const {
    const int bytes = InScratch ? plan.lines * (real.half + 1) * int{sizeof(Complex<R>)} : 0;
    return std::max(int{plan.scratch_bytes}, spectra.offset + bytes);
  }

  template <class Plan, class Locate>
  CRUNCH_INLINE void operator()(const Lanes& lanes, const Plan& plan, int count, const Locate& locate,
                                Scratch scratch) const {
    const auto paired_spectrum = [&](int line) CRUNCH_INLINED {
      if constexpr (InScratch) {
        return scratch[spectra] + line * (real.half + 1);
      } else {
        return access.output(locate(line));
      }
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
template <class R, class Access>
struct FromRealBins : Access {
  RealPlan<R> real;

  [[nodiscard]] CRUNCH_INLINE auto source(const LineOffsets& at) const {
    return [this, bins = Access::source(at)](int k) CRUNCH_INLINED {
      return to_paired_bin<R>(k, {bins(k), bins(real.half - k)}, read_only(real.roots + k));
    };
  }
};

/// `LineTransform::run_real` for contiguous plain lines.
template <class Limits, bool InScratch, class R, class Plan>
void launch_real(const ExecutionSpace& space, const Machine& machine, const Lines<R>& lines, const Plan& plan,
                 const RealPlan<R>& real) {
  const Contiguous<R> access(lines);
  if (lines.direction.sign < 0) {
    launch_lines<Limits>(space, machine, lines, plan,
                         complex_work(FromRealBins<R, Contiguous<R>>{access, real}, lines));
  } else {
    launch_lines<Limits>(space, machine, lines, plan,
                         RealForwardWork<R, Contiguous<R>, InScratch>{access, real, lines.direction.scale});
  }
}

/// rfft with options, whose paired spectra lie at `spectra` in scratch. Returns false, and does nothing, if
/// they don't fit, or the lines have gaps. irfft with options is too rare to have a kernel of its own.
template <class Limits, class R, class Plan>
bool launch_mapped_forward(const ExecutionSpace& space, const Machine& machine, const Lines<R>& lines,
                           const Plan& plan, const RealPlan<R>& real, Slot<Complex<R>> spectra) {
  if (lines.direction.sign < 0 || !PairInput<R>::takes(lines) || !ValueOutput<R>::takes(lines) ||
      best_walk(lines) != Walk::along)
    return false;
  const RealForwardWork<R, Mapped<PairInput<R>, ValueOutput<R>>, true> work{
      {PairInput<R>(lines), {lines, real.half + 1}}, real, lines.direction.scale, spectra};
  if (work.scratch_bytes(plan) > machine.large_scratch_bytes) return false;
  launch_lines<WithLargeScratch<Limits>>(space, machine, lines, plan, work);
  return true;
}

}  // namespace crunch::detail
