#include "crunch/fft/detail/lines.hpp"

#include "crunch/fft/compiled/launcher.hpp"
#include "crunch/fft/detail/methods.hpp"

namespace crunch {
namespace {

/// A GPU's mixed method: a kernel that was compiled for the length if there is one, and else the general one.
template <class R>
class CompiledOrMixed final : public LineTransform<R> {
 public:
  CompiledOrMixed(const ExecutionSpace& space, const FftPlan& plan, const Machine& machine)
      : plan_(plan), general_(detail::linked(detail::make_mixed<R>)(space, plan, machine)) {}

  void run(const ExecutionSpace& space, const Lines<R>& lines, Complex<R>* work) const override {
    if (!detail::compiled::try_run(space, plan_, lines, {})) general_->run(space, lines, work);
  }

  bool run_real(const ExecutionSpace& space, const Lines<R>& lines, const Complex<R>* roots) const override {
    return general_->run_real(space, lines, roots);
  }

 private:
  FftPlan plan_;
  LineTransformPointer<R> general_;
};

}  // namespace

template <class R>
LineTransformPointer<R> make_line_transform(const ExecutionSpace& space, const FftPlan& plan,
                                            const Machine& machine) {
  if (plan.method == FftMethod::four_step) return detail::make_four_step<R>(space, plan, machine);
  if (plan.method == FftMethod::long_bluestein) return detail::make_long_bluestein<R>(space, plan, machine);
  if constexpr (!on_gpu) {
    if (plan.method == FftMethod::cpu_long_line) return detail::make_cpu_long_lines<R>(space, plan, machine);
    if (machine.is_cpu) return detail::make_cpu_many_lines<R>(space, plan, machine);
  }
  if (plan.method == FftMethod::fixed) return detail::linked(detail::make_fixed<R>)(space, plan, machine);
  if (plan.method == FftMethod::mixed) return std::make_unique<CompiledOrMixed<R>>(space, plan, machine);
  return detail::linked(detail::make_bluestein<R>)(space, plan, machine);
}

template LineTransformPointer<float> make_line_transform(const ExecutionSpace&, const FftPlan&,
                                                         const Machine&);
template LineTransformPointer<double> make_line_transform(const ExecutionSpace&, const FftPlan&,
                                                          const Machine&);

}  // namespace crunch
