#pragma once

// One factory for each FftMethod. Their kernels are slow to compile, so each has a source file of its own.

#include "crunch/fft/lines.hpp"

namespace crunch::detail {

template <class R>
LineTransformPointer<R> make_fixed(const ExecutionSpace& space, const FftPlan& plan, const Machine& machine);
template <class R>
LineTransformPointer<R> make_mixed(const ExecutionSpace& space, const FftPlan& plan, const Machine& machine);
template <class R>
LineTransformPointer<R> make_bluestein(const ExecutionSpace& space, const FftPlan& plan,
                                       const Machine& machine);
template <class R>
LineTransformPointer<R> make_four_step(const ExecutionSpace& space, const FftPlan& plan,
                                       const Machine& machine);
template <class R>
LineTransformPointer<R> make_long_bluestein(const ExecutionSpace& space, const FftPlan& plan,
                                            const Machine& machine);
/// Only in a build for a CPU.
template <class R>
LineTransformPointer<R> make_folded(const ExecutionSpace& space, const FftPlan& plan, const Machine& machine);
/// The mixed and Bluestein methods on a CPU.
template <class R>
LineTransformPointer<R> make_vectorised(const ExecutionSpace& space, const FftPlan& plan,
                                        const Machine& machine);

}  // namespace crunch::detail
