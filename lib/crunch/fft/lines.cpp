#include "crunch/fft/lines.hpp"

#include "crunch/fft/detail/methods.hpp"

namespace crunch {

template <class R>
LineTransformPointer<R> make_line_transform(const ExecutionSpace& space, const FftPlan& plan,
                                            const Machine& machine) {
  if (plan.method == FftMethod::four_step) return detail::make_four_step<R>(space, plan, machine);
  if (plan.method == FftMethod::long_bluestein) return detail::make_long_bluestein<R>(space, plan, machine);
  if constexpr (!on_gpu) {
    if (plan.method == FftMethod::folded) return detail::make_folded<R>(space, plan, machine);
    if (machine.vectorised) return detail::make_vectorised<R>(space, plan, machine);
  }
  if (plan.method == FftMethod::fixed) return detail::make_fixed<R>(space, plan, machine);
  if (plan.method == FftMethod::mixed) return detail::make_mixed<R>(space, plan, machine);
  return detail::make_bluestein<R>(space, plan, machine);
}

template LineTransformPointer<float> make_line_transform(const ExecutionSpace&, const FftPlan&,
                                                         const Machine&);
template LineTransformPointer<double> make_line_transform(const ExecutionSpace&, const FftPlan&,
                                                          const Machine&);

}  // namespace crunch
