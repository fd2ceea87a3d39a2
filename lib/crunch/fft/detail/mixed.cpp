#include <optional>

#include "crunch/fft/detail/kernels.hpp"
#include "crunch/fft/detail/methods.hpp"
#include "crunch/fft/team_mixed.hpp"
#include "crunch/team/parts.hpp"
#include "crunch/team/staging.hpp"

namespace crunch::detail {
namespace {

/// Short lines, whose butterflies would each touch a sliver of a sector. The team copies all its lines to
/// scratch as one run, and back. They must be evenly spaced.
template <class R>
struct StagedWork {
  static constexpr const char* label = "crunch::fft::staged";

  Contiguous<R> access;
  Direction<R> direction;
  Divisor length;
  /// Between lines, in complex values.
  Index in_distance;
  Index out_distance;

  [[nodiscard]] CRUNCH_INLINE int pitch() const { return length.value() | 1; }

  [[nodiscard]] int scratch_bytes(const MixedPlan<R>& plan) const {
    return plan.scratch_bytes + plan.lines * pitch() * int{sizeof(Complex<R>)};
  }

  template <class Locate>
  CRUNCH_INLINE void operator()(const Lanes& lanes, const MixedPlan<R>& plan, int count, const Locate& locate,
                                Scratch scratch) const {
    const Extents<2> box{count, {length}};
    const StridedView<const Complex<R>, 2> in{access.input(locate(0)), {0, {in_distance, 1}}};
    const StridedView<Complex<R>, 2> out{access.output(locate(0)), {0, {out_distance, 1}}};
    const StridedView<Complex<R>, 2, int> staged{scratch[Slot<Complex<R>>{plan.scratch_bytes}],
                                                 {0, {pitch(), 1}}};
    const auto load = [&](int line) CRUNCH_INLINED {
      return [&, line](int i) CRUNCH_INLINED { return direction.enter(staged.get({line, i})); };
    };
    const auto store = [&](int line) CRUNCH_INLINED {
      return [&, line](int k, const Complex<R>& bin)
                 CRUNCH_INLINED { staged.set({line, k}, direction.leave(bin)); };
    };
    stage(lanes, box, in, staged);
    team_fft(lanes, plan, count, load, store, scratch);
    stage<4>(lanes, box, staged, out);
  }
};

template <class R>
struct MixedLimits : Bounds<max_team_lanes, mixed_registers(2 * sizeof(R))> {
  static constexpr bool large_scratch = true;
};

}  // namespace

/// The kernels for contiguous lines, which nvcc compiles apart from the others.
template <class R>
struct ContiguousMixed {
  /// Returns false, and does nothing, unless the lines are evenly spaced.
  static bool run_staged(const ExecutionSpace& space, const Machine& machine, const Lines<R>& lines,
                         const MixedPlan<R>& plan);
  static void run_real(const ExecutionSpace& space, const Machine& machine, const Lines<R>& lines,
                       const MixedPlan<R>& plan, const RealPlan<R>& real);
};

template <class R>
bool ContiguousMixed<R>::run_staged(const ExecutionSpace& space, const Machine& machine,
                                    const Lines<R>& lines, const MixedPlan<R>& plan) {
  const std::vector<Batch<3>> batches = batches_of(lines);
  if (batches.empty() || batches[0].rank > 1) return false;
  const Offsets<3> distances = batches[0].strides[0];
  const StagedWork<R> work{Contiguous<R>(lines), lines.direction,
                           Divisor(static_cast<int>(lines.in.shape.back())), distances[0] / 2,
                           distances[1] / 2};
  launch_lines<MixedLimits<R>>(space, machine, lines, plan, work);
  return true;
}

template <class R>
void ContiguousMixed<R>::run_real(const ExecutionSpace& space, const Machine& machine, const Lines<R>& lines,
                                  const MixedPlan<R>& plan, const RealPlan<R>& real) {
  launch_real<MixedLimits<R>, false>(space, machine, lines, plan, real);
}

extern template struct ContiguousMixed<float>;
extern template struct ContiguousMixed<double>;

namespace {

template <class R>
class MixedTransform final : public LineTransform<R> {
 public:
  MixedTransform(const ExecutionSpace& space, const FftPlan& plan, const Machine& machine)
      : machine_(machine),
        length_(static_cast<int>(plan.length)),
        tables_(space, plan.radices),
        along_(tables_.plan(large_mixed_shape({plan.radices, point_bytes, Walk::along}, machine))),
        across_(tables_.plan(large_mixed_shape({plan.radices, point_bytes, Walk::across}, machine))) {
    const MixedRequest staged{plan.radices, point_bytes, Walk::across, (length_ | 1) * point_bytes};
    if (wants_staging(plan.radices, point_bytes) && mixed_capacity(staged, machine) > 0) {
      staged_ = tables_.plan(mixed_shape(staged, machine));
    }
  }

  void run(const ExecutionSpace& space, const Lines<R>& lines, Complex<R>* /*work*/) const override {
    const MixedPlan<R>& plan = best_walk(lines) == Walk::along ? along_ : across_;
    if (!is_interleaved(lines)) {
      launch_lines<Limits>(space, machine_, lines, plan, complex_work(Planar<R>(lines, length_), lines));
    } else if (lines.twist.fine != nullptr) {
      launch_lines<Limits>(space, machine_, lines, plan, complex_work(Twiddled<R>(lines), lines));
    } else if (!run_staged(space, lines)) {
      launch_lines<Limits>(space, machine_, lines, plan, complex_work(Interleaved<R>(lines), lines));
    }
  }

  bool run_real(const ExecutionSpace& space, const Lines<R>& lines, const Complex<R>* roots) const override {
    ContiguousMixed<R>::run_real(space, machine_, lines, along_, {length_, roots});
    return true;
  }

 private:
  static constexpr int point_bytes = sizeof(Complex<R>);
  using Limits = MixedLimits<R>;

  [[nodiscard]] bool run_staged(const ExecutionSpace& space, const Lines<R>& lines) const {
    return staged_ && is_contiguous(lines) &&
           ContiguousMixed<R>::run_staged(space, machine_, lines, *staged_);
  }

  Machine machine_;
  int length_;
  MixedTables<R> tables_;
  MixedPlan<R> along_;
  MixedPlan<R> across_;
  std::optional<MixedPlan<R>> staged_;
};

}  // namespace

template <class R>
LineTransformPointer<R> make_mixed(const ExecutionSpace& space, const FftPlan& plan, const Machine& machine) {
  return std::make_unique<MixedTransform<R>>(space, plan, machine);
}

#if CRUNCH_IN_PART(0)
template LineTransformPointer<float> make_mixed(const ExecutionSpace&, const FftPlan&, const Machine&);
#endif
#if CRUNCH_IN_PART(1)
template LineTransformPointer<double> make_mixed(const ExecutionSpace&, const FftPlan&, const Machine&);
#endif
#if CRUNCH_IN_PART(2)
template struct ContiguousMixed<float>;
#endif
#if CRUNCH_IN_PART(3)
template struct ContiguousMixed<double>;
#endif

}  // namespace crunch::detail
