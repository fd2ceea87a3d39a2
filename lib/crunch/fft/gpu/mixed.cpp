#include <optional>

#include "crunch/fft/detail/methods.hpp"
#include "crunch/fft/detail/team/mixed.hpp"
#include "crunch/fft/gpu/real_kernels.hpp"
#include "crunch/team/detail/staging.hpp"
#include "crunch/team/gpu/parts.hpp"

namespace crunch::detail {
namespace {

/// Evenly spaced lines of an access, as a view for `stage`.
template <class Access>
struct LinesView {
  const Access& access;
  LineOffsets first;
  LineOffsets distances;

  [[nodiscard]] CRUNCH_INLINE LineOffsets line(int index) const {
    return {first[0] + index * distances[0], first[1] + index * distances[1], 0};
  }
  [[nodiscard]] CRUNCH_INLINE auto get(const Point<2>& at) const { return access.source(line(at[0]))(at[1]); }

  template <class T>
  CRUNCH_INLINE void set(const Point<2>& at, const T& value) const {
    access.sink(line(at[0]))(at[1], value);
  }
};

/// Short lines, whose butterflies would each touch a sliver of a sector. The team copies all its lines to
/// scratch as one run, and back. They must be evenly spaced.
template <class R>
struct StagedWork {
  static constexpr const char* label = "crunch::fft::staged";
  using Values = MappedValues<Complex<R>>;

  Contiguous<R> contiguous;
  Values mapped;
  bool is_contiguous;
  Direction<R> direction;
  Divisor length;
  /// Between lines.
  LineOffsets distances;

  [[nodiscard]] CRUNCH_INLINE int pitch() const { return length.value() | 1; }

  [[nodiscard]] int scratch_bytes(const MixedPlan<R>& plan) const {
    return plan.scratch_bytes + plan.lines * pitch() * int{sizeof(Complex<R>)};
  }

  template <class Locate>
  CRUNCH_INLINE void operator()(const Lanes& lanes, const MixedPlan<R>& plan, int count, const Locate& locate,
                                Scratch scratch) const {
    const Extents<2> box{count, {length}};
    const StridedView<Complex<R>, 2, int> staged{scratch[Slot<Complex<R>>{plan.scratch_bytes}],
                                                 {0, {pitch(), 1}}};
    const auto load = [&](int line) CRUNCH_INLINED {
      return [&, line](int i) CRUNCH_INLINED { return direction.enter(staged.get({line, i})); };
    };
    const auto store = [&](int line) CRUNCH_INLINED {
      return [&, line](int k, const Complex<R>& bin)
                 CRUNCH_INLINED { staged.set({line, k}, direction.leave(bin)); };
    };
    if (is_contiguous) {
      const StridedView<const Complex<R>, 2> in{contiguous.input(locate(0)), {0, {distances[0] / 2, 1}}};
      stage(lanes, box, in, staged);
    } else {
      stage(lanes, box, LinesView<Values>{mapped, locate(0), distances}, staged);
    }
    team_fft(lanes, plan, count, load, store, scratch);
    if (is_contiguous) {
      const StridedView<Complex<R>, 2> out{contiguous.output(locate(0)), {0, {distances[1] / 2, 1}}};
      stage<4>(lanes, box, staged, out);
    } else {
      stage<4>(lanes, box, staged, LinesView<Values>{mapped, locate(0), distances});
    }
  }
};

template <class R>
using MixedLimits = WithLargeScratch<Bounds<max_team_lanes, mixed_registers(2 * sizeof(R))>>;

}  // namespace

/// The launches, in families that nvcc compiles apart.
template <class R>
struct MixedKernels {
  Machine machine;
  int length;
  MixedPlan<R> along;
  MixedPlan<R> across;
  std::optional<MixedPlan<R>> staged{};
  /// With room for each line's spectrum after the plan's own scratch.
  std::optional<MixedPlan<R>> with_spectra{};
  /// For each Walk.
  std::optional<std::array<PrimePlan<R>, 2>> with_primes{};

  void run_interleaved(const ExecutionSpace& space, const Lines<R>& lines) const;
  void run_mapped(const ExecutionSpace& space, const Lines<R>& lines) const;
  /// These three return false, and do nothing, if the lines don't suit them.
  [[nodiscard]] bool run_primes(const ExecutionSpace& space, const Lines<R>& lines) const;
  [[nodiscard]] bool run_staged(const ExecutionSpace& space, const Lines<R>& lines) const;
  [[nodiscard]] bool run_real(const ExecutionSpace& space, const Lines<R>& lines,
                              const Complex<R>* roots) const;

  template <class Plan = MixedPlan<R>, class Access>
  void launch(const ExecutionSpace& space, const Lines<R>& lines, const Access& access) const {
    launch_lines<MixedLimits<R>>(space, machine, lines,
                                 Plan{best_walk(lines) == Walk::along ? along : across},
                                 complex_work(access, lines));
  }
};

template <class R>
void MixedKernels<R>::run_interleaved(const ExecutionSpace& space, const Lines<R>& lines) const {
  if (lines.twiddles.fine != nullptr) {
    launch(space, lines, Twiddled<R>(lines));
  } else {
    launch(space, lines, Interleaved<R>(lines));
  }
}

template <class R>
bool MixedKernels<R>::run_primes(const ExecutionSpace& space, const Lines<R>& lines) const {
  using Values = MappedValues<Complex<R>>;
  if (!with_primes || !Values::takes(lines, length)) return false;
  const auto launch_with = [&](const auto& access) {
    launch_lines<WithLargeScratch<Bounds<prime_max_lanes, prime_registers(2 * sizeof(R))>>>(
        space, machine, lines, (*with_primes)[static_cast<int>(best_walk(lines))],
        complex_work(access, lines));
  };
  if (is_interleaved(lines) && lines.twiddles.fine == nullptr) {
    launch_with(Interleaved<R>(lines));
  } else {
    launch_with(Values::of(lines, length));
  }
  return true;
}

template <class R>
bool MixedKernels<R>::run_staged(const ExecutionSpace& space, const Lines<R>& lines) const {
  using Values = MappedValues<Complex<R>>;
  if (!staged || !Values::takes(lines, length) || !is_contiguous(lines.in) || best_walk(lines) != Walk::along)
    return false;
  const std::vector<Batch<3>> batches = batches_of(lines);
  if (batches.empty() || batches[0].rank > 1 || lines.twiddles.fine != nullptr || !lines.origins.empty())
    return false;
  const StagedWork<R> work{
      Contiguous<R>(lines), Values::of(lines, length), is_contiguous(lines) && is_interleaved(lines),
      lines.direction,      Divisor(length),           batches[0].strides[0]};
  launch_lines<MixedLimits<R>>(space, machine, lines, *staged, work);
  return true;
}

template <class R>
void MixedKernels<R>::run_mapped(const ExecutionSpace& space, const Lines<R>& lines) const {
  using Plan = SharedStorePlan<R>;
  if (MappedValues<Complex<R>>::takes(lines, length)) {
    launch<Plan>(space, lines, MappedValues<Complex<R>>::of(lines, length));
  } else {
    launch<Plan>(space, lines, Planar<R>::of(lines, length));
  }
}

template <class R>
bool MixedKernels<R>::run_real(const ExecutionSpace& space, const Lines<R>& lines,
                               const Complex<R>* roots) const {
  const RealPlan<R> real(length, roots);
  if (is_contiguous(lines)) {
    launch_real<MixedLimits<R>, false>(space, machine, lines, along, real);
    return true;
  }
  return with_spectra && launch_mapped_forward<MixedLimits<R>>(space, machine, lines, *with_spectra, real,
                                                               {with_spectra->scratch_bytes});
}

extern template struct MixedKernels<float>;
extern template struct MixedKernels<double>;

namespace {

template <class R>
class MixedTransform final : public LineTransform<R> {
 public:
  MixedTransform(const ExecutionSpace& space, const FftPlan& plan, const Machine& machine)
      : tables_(space, plan.radices),
        kernels_{machine, static_cast<int>(plan.length),
                 tables_.plan(large_mixed_shape({plan.radices, point_bytes, Walk::along}, machine)),
                 tables_.plan(large_mixed_shape({plan.radices, point_bytes, Walk::across}, machine))} {
    const MixedRequest staged{plan.radices, point_bytes, Walk::across, (kernels_.length | 1) * point_bytes};
    if (wants_staging(plan.radices, point_bytes) && mixed_capacity(staged, machine) > 0) {
      kernels_.staged = tables_.plan(mixed_shape(staged, machine));
    }
    const MixedRequest with_spectra{plan.radices, point_bytes, Walk::along,
                                    (kernels_.length + 1) * point_bytes};
    if (mixed_capacity(with_spectra, machine.with_large_scratch()) > 0) {
      kernels_.with_spectra = tables_.plan(large_mixed_shape(with_spectra, machine));
    }
    if (has_held_prime(plan.radices) && !has_short_runs(plan.radices, point_bytes)) {
      const auto walking = [&](Walk walk) {
        const MixedRequest request{plan.radices, point_bytes, walk, 0, true};
        return PrimePlan<R>{tables_.plan(large_mixed_shape(request, machine))};
      };
      kernels_.with_primes = {walking(Walk::along), walking(Walk::across)};
    }
  }

  void run(const ExecutionSpace& space, const Lines<R>& lines, Complex<R>* /*work*/) const override {
    if (kernels_.run_primes(space, lines) || kernels_.run_staged(space, lines)) return;
    if (is_interleaved(lines)) {
      kernels_.run_interleaved(space, lines);
    } else {
      kernels_.run_mapped(space, lines);
    }
  }

  bool run_real(const ExecutionSpace& space, const Lines<R>& lines, const Complex<R>* roots) const override {
    return kernels_.run_real(space, lines, roots);
  }

 private:
  static constexpr int point_bytes = sizeof(Complex<R>);

  MixedTables<R> tables_;
  MixedKernels<R> kernels_;
};

}  // namespace

template <class R>
LineTransformPointer<R> make_mixed(const ExecutionSpace& space, const FftPlan& plan, const Machine& machine) {
  return std::make_unique<MixedTransform<R>>(space, plan, machine);
}

#if CRUNCH_IN_PART(0)
template LineTransformPointer<float> make_mixed(const ExecutionSpace&, const FftPlan&, const Machine&);
template void MixedKernels<float>::run_interleaved(const ExecutionSpace&, const Lines<float>&) const;
template bool MixedKernels<float>::run_staged(const ExecutionSpace&, const Lines<float>&) const;
template void MixedKernels<float>::run_mapped(const ExecutionSpace&, const Lines<float>&) const;
template bool MixedKernels<float>::run_real(const ExecutionSpace&, const Lines<float>&, const c64*) const;
#endif
#if CRUNCH_IN_PART(1)
template LineTransformPointer<double> make_mixed(const ExecutionSpace&, const FftPlan&, const Machine&);
template void MixedKernels<double>::run_interleaved(const ExecutionSpace&, const Lines<double>&) const;
template bool MixedKernels<double>::run_staged(const ExecutionSpace&, const Lines<double>&) const;
template void MixedKernels<double>::run_mapped(const ExecutionSpace&, const Lines<double>&) const;
template bool MixedKernels<double>::run_real(const ExecutionSpace&, const Lines<double>&, const c128*) const;
#endif
#if CRUNCH_IN_PART(2)
template bool MixedKernels<float>::run_primes(const ExecutionSpace&, const Lines<float>&) const;
template bool MixedKernels<double>::run_primes(const ExecutionSpace&, const Lines<double>&) const;
#endif

}  // namespace crunch::detail
