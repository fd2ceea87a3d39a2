#pragma once

// One factory for each FftMethod. Their kernels are slow to compile, so each has a source file of its own.

#include "crunch/fft/detail/lines.hpp"
#include "crunch/team/gpu/linked.hpp"

namespace crunch::detail {

template <class R>
CRUNCH_GPU_CODE LineTransformPointer<R> make_fixed(const ExecutionSpace& space, const FftPlan& plan,
                                                   const Machine& machine);
template <class R>
CRUNCH_GPU_CODE LineTransformPointer<R> make_mixed(const ExecutionSpace& space, const FftPlan& plan,
                                                   const Machine& machine);
template <class R>
CRUNCH_GPU_CODE LineTransformPointer<R> make_bluestein(const ExecutionSpace& space, const FftPlan& plan,
                                                       const Machine& machine);
template <class R>
LineTransformPointer<R> make_four_step(const ExecutionSpace& space, const FftPlan& plan,
                                       const Machine& machine);
template <class R>
LineTransformPointer<R> make_long_bluestein(const ExecutionSpace& space, const FftPlan& plan,
                                            const Machine& machine);
/// Only in a build for a CPU.
template <class R>
LineTransformPointer<R> make_cpu_long_lines(const ExecutionSpace& space, const FftPlan& plan,
                                            const Machine& machine);
/// The mixed and Bluestein methods on a CPU.
template <class R>
LineTransformPointer<R> make_cpu_many_lines(const ExecutionSpace& space, const FftPlan& plan,
                                            const Machine& machine);

}  // namespace crunch::detail
