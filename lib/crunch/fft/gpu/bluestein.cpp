#include "crunch/fft/detail/team/bluestein.hpp"
#include "crunch/fft/compiled/launcher.hpp"
#include "crunch/fft/detail/kernels.hpp"
#include "crunch/fft/detail/methods.hpp"
#include "crunch/fft/gpu/lengths.hpp"

namespace crunch::detail {
namespace {

template <class R, int H>
class BluesteinTransform final : public LineTransform<R> {
 public:
  BluesteinTransform(const ExecutionSpace& space, const FftPlan& plan, const Machine& machine)
      : plan_(plan), machine_(machine), tables_(space, plan.length, machine) {}

  void run(const ExecutionSpace& space, const Lines<R>& lines, Complex<R>* /*work*/) const override {
    using Values = MappedValues<Complex<R>>;
    const auto [length, chirp, shift, filters] = tables_.plan().tables;
    if (compiled::try_run(space, plan_, lines,
                          compiled::Tables{.chirp = chirp, .shift = shift, .filters = filters}))
      return;
    if (is_interleaved(lines)) {
      launch(space, lines, Interleaved<R>(lines));
    } else if (Values::takes(lines, length)) {
      launch(space, lines, Values::of(lines, length));
    } else {
      launch(space, lines, Planar<R>::of(lines, length));
    }
  }

 private:
  using Plan = BluesteinPlan<R, H>;

  template <class Access>
  void launch(const ExecutionSpace& space, const Lines<R>& lines, const Access& access) const {
    launch_lines<Bounds<Plan::lanes, Plan::registers>>(space, machine_, lines, tables_.plan(),
                                                       complex_work(access, lines));
  }

  FftPlan plan_;
  Machine machine_;
  BluesteinTables<R, H> tables_;
};

}  // namespace

template <class R>
LineTransformPointer<R> make_bluestein(const ExecutionSpace& space, const FftPlan& plan,
                                       const Machine& machine) {
  LineTransformPointer<R> transform;
  for_each_constant<0, bluestein_lengths.size()>([&]<int I>(Constant<I>) {
    if constexpr (bluestein_lengths[I] <= max_fixed_length(sizeof(R))) {
      if (plan.parts[0].length == bluestein_lengths[I]) {
        transform = std::make_unique<BluesteinTransform<R, bluestein_lengths[I]>>(space, plan, machine);
      }
    }
  });
  return transform;
}

template LineTransformPointer<float> make_bluestein(const ExecutionSpace&, const FftPlan&, const Machine&);
template LineTransformPointer<double> make_bluestein(const ExecutionSpace&, const FftPlan&, const Machine&);

}  // namespace crunch::detail
