#include "crunch/fft/detail/team/fixed.hpp"
#include "crunch/fft/detail/methods.hpp"
#include "crunch/fft/gpu/lengths.hpp"
#include "crunch/fft/gpu/real_kernels.hpp"
#include "crunch/team/gpu/parts.hpp"

namespace crunch::detail {
namespace {

/// Calls `body` with `length` as a constant.
template <class R, int Longest = max_fixed_length(sizeof(R)), class Body>
void with_fixed_length(Index length, const Body& body) {
  for_each_constant<0, fixed_lengths.size()>([&]<int I>(Constant<I>) {
    if constexpr (fixed_lengths[I] <= Longest) {
      if (length == fixed_lengths[I]) body(Constant<fixed_lengths[I]>{});
    }
  });
}

/// A lane gets twice the registers that its points fill, and at least enough for its addresses.
template <class R, class Plan>
using FixedLimits =
    Bounds<Plan::lanes, std::max<int>(Plan::shape.held * sizeof(R),
                                      Plan::shape.held < 8 ? 24 + 4 * sizeof(R) : 16 + 8 * sizeof(R))>;

}  // namespace

/// The launches, in three families that nvcc compiles apart.
template <class R>
struct FixedKernels {
  Machine machine;
  Index length;
  const Complex<R>* twiddles;

  void run_interleaved(const ExecutionSpace& space, const Lines<R>& lines) const;
  void run_mapped(const ExecutionSpace& space, const Lines<R>& lines) const;
  [[nodiscard]] bool run_real(const ExecutionSpace& space, const Lines<R>& lines,
                              const Complex<R>* roots) const;

  template <Walk W, int Longest = max_fixed_length(sizeof(R)), class Access>
  void launch(const ExecutionSpace& space, const Lines<R>& lines, const Access& access) const {
    with_fixed_length<R, Longest>(length, [&]<int N>(Constant<N>) {
      using Plan = FixedPlan<R, N, W>;
      launch_lines<FixedLimits<R, Plan>>(space, machine, lines, Plan{twiddles}, complex_work(access, lines));
    });
  }
};

template <class R>
void FixedKernels<R>::run_interleaved(const ExecutionSpace& space, const Lines<R>& lines) const {
  if (lines.twiddles.fine != nullptr) {
    launch<Walk::across, max_column_length>(space, lines, Twiddled<R>(lines));
  } else if (is_contiguous(lines)) {
    launch<Walk::along>(space, lines, Contiguous<R>(lines));
  } else {
    launch<Walk::across>(space, lines, Interleaved<R>(lines));
  }
}

template <class R>
void FixedKernels<R>::run_mapped(const ExecutionSpace& space, const Lines<R>& lines) const {
  using Values = MappedValues<Complex<R>>;
  if (!Values::takes(lines, length)) {
    launch<Walk::across>(space, lines, Planar<R>::of(lines, length));
  } else if (best_walk(lines) == Walk::along) {
    launch<Walk::along>(space, lines, Values::of(lines, length));
  } else {
    launch<Walk::across>(space, lines, Values::of(lines, length));
  }
}

template <class R>
bool FixedKernels<R>::run_real(const ExecutionSpace& space, const Lines<R>& lines,
                               const Complex<R>* roots) const {
  bool done = true;
  with_fixed_length<R>(length, [&]<int N>(Constant<N>) {
    using Plan = FixedPlan<R, N, Walk::along>;
    using Limits = FixedLimits<R, Plan>;
    const Plan plan{twiddles};
    const RealPlan<R> real(N, roots);
    if (is_contiguous(lines)) {
      launch_real<Limits, !Plan::shape.in_turn>(space, machine, lines, plan, real);
    } else {
      done = launch_mapped_forward<Limits>(space, machine, lines, plan, real, {});
    }
  });
  return done;
}

extern template struct FixedKernels<float>;
extern template struct FixedKernels<double>;

namespace {

template <class R>
class FixedTransform final : public LineTransform<R> {
 public:
  FixedTransform(const ExecutionSpace& space, Index length, const Machine& machine)
      : kernels_{machine, length, nullptr} {
    with_fixed_length<R>(length,
                         [&]<int N>(Constant<N>) { twiddles_ = FixedPlan<R, N>::make_twiddles(space); });
    kernels_.twiddles = twiddles_.data();
  }

  void run(const ExecutionSpace& space, const Lines<R>& lines, Complex<R>* /*work*/) const override {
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
  FixedKernels<R> kernels_;
  Buffer<Complex<R>> twiddles_;
};

}  // namespace

template <class R>
LineTransformPointer<R> make_fixed(const ExecutionSpace& space, const FftPlan& plan, const Machine& machine) {
  return std::make_unique<FixedTransform<R>>(space, plan.length, machine);
}

#if CRUNCH_IN_PART(0)
template LineTransformPointer<float> make_fixed(const ExecutionSpace&, const FftPlan&, const Machine&);
template void FixedKernels<float>::run_interleaved(const ExecutionSpace&, const Lines<float>&) const;
template void FixedKernels<float>::run_mapped(const ExecutionSpace&, const Lines<float>&) const;
template bool FixedKernels<float>::run_real(const ExecutionSpace&, const Lines<float>&, const c64*) const;
#endif
#if CRUNCH_IN_PART(1)
template LineTransformPointer<double> make_fixed(const ExecutionSpace&, const FftPlan&, const Machine&);
template void FixedKernels<double>::run_interleaved(const ExecutionSpace&, const Lines<double>&) const;
template void FixedKernels<double>::run_mapped(const ExecutionSpace&, const Lines<double>&) const;
template bool FixedKernels<double>::run_real(const ExecutionSpace&, const Lines<double>&, const c128*) const;
#endif

}  // namespace crunch::detail
