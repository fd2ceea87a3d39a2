#include "crunch/fft/detail/kernels.hpp"
#include "crunch/fft/detail/methods.hpp"
#include "crunch/fft/lengths.hpp"
#include "crunch/fft/team_fixed.hpp"
#include "crunch/team/parts.hpp"

namespace crunch::detail {
namespace {

template <class R, int N>
class FixedTransform final : public LineTransform<R> {
 public:
  FixedTransform(const ExecutionSpace& space, const Machine& machine)
      : machine_(machine), twiddles_(Along::make_twiddles(space)) {}

  void run(const ExecutionSpace& space, const Lines<R>& lines, Complex<R>* /*work*/) const override {
    if (!is_interleaved(lines)) {
      launch<Across>(space, lines, Planar<R>(lines, N));
    } else if (lines.twist.fine != nullptr) {
      launch<Across>(space, lines, Twiddled<R>(lines));
    } else if (is_contiguous(lines)) {
      launch<Along>(space, lines, Contiguous<R>(lines));
    } else {
      launch<Across>(space, lines, Interleaved<R>(lines));
    }
  }

  bool run_real(const ExecutionSpace& space, const Lines<R>& lines, const Complex<R>* roots) const override {
    launch_real<Limits<Along>, !Along::shape.in_turn>(space, machine_, lines, Along{twiddles_.data()},
                                                      {N, roots});
    return true;
  }

 private:
  using Along = FixedPlan<R, N, Walk::along>;
  using Across = FixedPlan<R, N, Walk::across>;

  /// A lane gets twice the registers that its points fill, and at least enough for its addresses.
  template <class Plan>
  using Limits =
      Bounds<Plan::lanes, std::max<int>(Plan::shape.held * sizeof(R),
                                        Plan::shape.held < 8 ? 24 + 4 * sizeof(R) : 16 + 8 * sizeof(R))>;

  template <class Plan, class Access>
  void launch(const ExecutionSpace& space, const Lines<R>& lines, const Access& access) const {
    launch_lines<Limits<Plan>>(space, machine_, lines, Plan{twiddles_.data()}, complex_work(access, lines));
  }

  Machine machine_;
  Buffer<Complex<R>> twiddles_;
};

}  // namespace

template <class R>
LineTransformPointer<R> make_fixed(const ExecutionSpace& space, const FftPlan& plan, const Machine& machine) {
  LineTransformPointer<R> transform;
  for_each_constant<0, fixed_lengths.size()>([&]<int I>(Constant<I>) {
    if constexpr (fixed_lengths[I] <= max_fixed_length(sizeof(R))) {
      if (plan.length == fixed_lengths[I]) {
        transform = std::make_unique<FixedTransform<R, fixed_lengths[I]>>(space, machine);
      }
    }
  });
  return transform;
}

#if CRUNCH_IN_PART(0)
template LineTransformPointer<float> make_fixed(const ExecutionSpace&, const FftPlan&, const Machine&);
#endif
#if CRUNCH_IN_PART(1)
template LineTransformPointer<double> make_fixed(const ExecutionSpace&, const FftPlan&, const Machine&);
#endif

}  // namespace crunch::detail
