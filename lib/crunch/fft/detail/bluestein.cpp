#include "crunch/fft/detail/kernels.hpp"
#include "crunch/fft/detail/methods.hpp"
#include "crunch/fft/lengths.hpp"
#include "crunch/fft/team_bluestein.hpp"

namespace crunch::detail {
namespace {

template <class R, int H>
class BluesteinTransform final : public LineTransform<R> {
 public:
  BluesteinTransform(const ExecutionSpace& space, Index length, const Machine& machine)
      : machine_(machine),
        forward_(Plan::Forward::make_twiddles(space)),
        backward_(Plan::Backward::make_twiddles(space)),
        chirp_(space, length, H,
               *make_line_transform<R>(space, plan_fft(H, 2 * sizeof(R), machine), machine)) {}

  void run(const ExecutionSpace& space, const Lines<R>& lines, Complex<R>* /*work*/) const override {
    const Plan plan{{forward_.data()}, {backward_.data()}, chirp_.tables()};
    if (is_interleaved(lines)) {
      launch_lines<Limits>(space, machine_, lines, plan, complex_work(Interleaved<R>(lines), lines));
    } else {
      launch_lines<Limits>(space, machine_, lines, plan,
                           complex_work(Planar<R>(lines, plan.tables.length), lines));
    }
  }

 private:
  using Plan = BluesteinPlan<R, H>;
  /// A lane holds two sets of points. Where lanes sit out some passes, it pays to fit more teams instead.
  static constexpr int registers =
      sizeof(R) == 8 ? (Plan::Forward::shape.held > 8 ? 168 : 128) : (H % 3 == 0 || H % 5 == 0 ? 80 : 128);
  using Limits = Bounds<Plan::lanes, registers>;

  Machine machine_;
  Buffer<Complex<R>> forward_;
  Buffer<Complex<R>> backward_;
  Chirp<R> chirp_;
};

}  // namespace

template <class R>
LineTransformPointer<R> make_bluestein(const ExecutionSpace& space, const FftPlan& plan,
                                       const Machine& machine) {
  LineTransformPointer<R> transform;
  for_each_constant<0, bluestein_lengths.size()>([&]<int I>(Constant<I>) {
    if constexpr (bluestein_lengths[I] <= max_fixed_length(sizeof(R))) {
      if (plan.parts[0].length == bluestein_lengths[I]) {
        transform =
            std::make_unique<BluesteinTransform<R, bluestein_lengths[I]>>(space, plan.length, machine);
      }
    }
  });
  return transform;
}

template LineTransformPointer<float> make_bluestein(const ExecutionSpace&, const FftPlan&, const Machine&);
template LineTransformPointer<double> make_bluestein(const ExecutionSpace&, const FftPlan&, const Machine&);

}  // namespace crunch::detail
